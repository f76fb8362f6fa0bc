#include "node/prepare/ports.h"

#include <signal.h>

#include "base/failpoint.h"
#include "base/text.h"
#include "node/caps/freezer.h"
#include "node/network/entry_point.h"
#include "node/stopping/teardown.h"
#include "node/systemd/definition.h"
#include "node/systemd/unit_name.h"

bool ports_have_unit(const char *unit)
{
	return unit_name_is_kind(unit, KIND_INGRESS) || unit_name_is_kind(unit, KIND_INTERNAL);
}

static void list_all(const struct record *record, struct entry_points *points)
{
	entry_points_list(record, ROLE_INGRESS, points);
	entry_points_list(record, ROLE_INTERNAL, points);
}

static bool is_open(const struct entry_point *point, const struct units *units)
{
	const struct unit *socket = units_find(units, point->socket);

	return socket->state == UNIT_UP && text_equal(socket->description, point->description);
}

int ports_close(struct work *work, bool all, struct error *err)
{
	const char *stack = work->record->name;
	scoped(entry_points) wanted = { 0 };
	scoped(strings) present = { 0 };
	scoped(strings) unwanted = { 0 };
	scoped(units) units = { 0 };

	if (teardown_list(work->host, stack, &present, &units, err) < 0)
		return -1;
	list_each (name, &present)
		if (ports_have_unit(*name))
			strings_add(&unwanted, *name);
	if (!all)
		list_all(work->record, &wanted);
	list_each (point, &wanted)
		if (is_open(point, &units)) {
			strings_remove(&unwanted, point->socket);
			strings_remove(&unwanted, point->forwarder);
		}
	if (unwanted.count == 0)
		return 0;
	/*
	 * If a snapshot was killed, the proxy of an earlier Paddock may be frozen, and could not
	 * stop.
	 */
	if (freezer_thaw(work->host, stack, err) < 0 ||
	    teardown_units(work->host, stack, &unwanted, err) < 0)
		return -1;
	failpoint("converge.ingress-closed");
	return 0;
}

int ports_reserve(const struct record *record, struct error *err)
{
	scoped(entry_points) points = { 0 };
	scoped(strings) names = { 0 };

	list_all(record, &points);
	list_each (point, &points)
		strings_add_many(&names, point->forwarder, point->socket);
	return definitions_reserve(&names, err);
}

static int blame(const struct entry_point *point, struct error *err)
{
	return error_wrap(err, "cannot %s service '%s'",
			  point->role == ROLE_INGRESS ? "publish" : "open the port of",
			  point->service->name);
}

static int open_missing(struct work *work, enum instance_role role, struct error *err)
{
	scoped(entry_points) points = { 0 };
	scoped(strings) sockets = { 0 };
	scoped(units) units = { 0 };

	entry_points_list(work->record, role, &points);
	list_each (point, &points)
		strings_add(&sockets, point->socket);
	if (units_list_named(work->host, &sockets, &units, err) < 0)
		return -1;
	/* All are started before any is waited for. */
	list_each (point, &points)
		if (!is_open(point, &units) && entry_point_open(work->host, point, err) < 0)
			return blame(point, err);
	list_each (point, &points) {
		if (is_open(point, &units))
			continue;
		if (entry_point_await(work->host, point, err) < 0)
			return blame(point, err);
		failpoint("converge.ingress-opened");
	}
	return 0;
}

int ports_open(struct work *work, struct error *err)
{
	return open_missing(work, ROLE_INGRESS, err);
}

int ports_open_internal(struct work *work, struct error *err)
{
	return open_missing(work, ROLE_INTERNAL, err);
}

int ports_dismiss_forwarders(struct work *work, struct error *err)
{
	scoped(entry_points) points = { 0 };

	list_all(work->record, &points);
	list_each (point, &points)
		if (unit_signal(work->host, point->forwarder, SIGHUP, err) < 0)
			return -1;
	return 0;
}
