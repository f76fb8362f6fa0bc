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
	enum instance_role role = ROLE_MAIN;

	return unit_name_is_entry_point(unit, &role);
}

static bool is_open(const struct entry_unit *entry, const struct units *units)
{
	const struct unit *socket = units_find(units, entry->socket);

	return socket->state == UNIT_UP && text_equal(socket->description, entry->description);
}

/* Takes out of `units` those of the release's entry points that are open as it has them. */
static void keep_wanted(const struct record *record, const struct units *loaded,
			struct strings *units)
{
	scoped(entry_units) wanted = { 0 };

	entry_units_list(record, &wanted);
	list_each (entry, &wanted)
		if (is_open(entry, loaded)) {
			strings_remove(units, entry->socket);
			strings_remove(units, entry->forwarder);
		}
}

int ports_withdraw_links(struct work *work, struct error *err)
{
	struct record earlier = *work->record;
	scoped(strings) present = { 0 };
	scoped(strings) unwanted = { 0 };
	scoped(units) units = { 0 };

	if (teardown_list(work->host, earlier.name, &present, &units, err) < 0)
		return -1;
	list_each (name, &present)
		if (unit_name_is_kind(*name, KIND_LINK) || unit_name_is_kind(*name, KIND_ALLOW))
			strings_add(&unwanted, *name);
	keep_wanted(work->record, &units, &unwanted);
	/* During an update, the release before it may be the one that runs. */
	earlier.release = earlier.fallback;
	if (earlier.release)
		keep_wanted(&earlier, &units, &unwanted);
	return unwanted.count > 0 ? teardown_units(work->host, earlier.name, &unwanted, err) : 0;
}

int ports_close(struct work *work, bool all, struct error *err)
{
	const char *stack = work->record->name;
	scoped(strings) present = { 0 };
	scoped(strings) unwanted = { 0 };
	scoped(units) units = { 0 };

	if (teardown_list(work->host, stack, &present, &units, err) < 0)
		return -1;
	list_each (name, &present)
		if (ports_have_unit(*name))
			strings_add(&unwanted, *name);
	if (!all)
		keep_wanted(work->record, &units, &unwanted);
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
	scoped(entry_units) entries = { 0 };
	scoped(strings) names = { 0 };

	entry_units_list(record, &entries);
	list_each (entry, &entries)
		strings_add_many(&names, entry->forwarder, entry->socket);
	return definitions_reserve(&names, err);
}

static int blame(const struct entry_point *point, struct error *err)
{
	if (point->link)
		return error_wrap(err, "cannot open the link from %s", point->link);
	return error_wrap(err, "cannot %s service '%s'",
			  point->role == ROLE_INGRESS ? "publish" : "open the port of",
			  point->service->name);
}

static int open_missing(struct work *work, bool on_host, struct error *err)
{
	scoped(entry_units) entries = { 0 };
	scoped(strings) sockets = { 0 };
	scoped(units) units = { 0 };

	entry_units_list(work->record, &entries);
	list_each (entry, &entries)
		if (on_host == (entry->point->role == ROLE_INGRESS))
			strings_add(&sockets, entry->socket);
	if (units_list_named(work->host, &sockets, &units, err) < 0)
		return -1;
	list_each (entry, &entries)
		if (is_open(entry, &units))
			strings_remove(&sockets, entry->socket);
	/* All are started before any is waited for. */
	list_each (entry, &entries)
		if (strings_contain(&sockets, entry->socket) &&
		    entry_unit_open(work->host, entry, err) < 0)
			return blame(entry->point, err);
	list_each (entry, &entries) {
		if (!strings_contain(&sockets, entry->socket))
			continue;
		if (entry_unit_await(work->host, entry, err) < 0)
			return blame(entry->point, err);
		failpoint("converge.ingress-opened");
	}
	return 0;
}

int ports_open(struct work *work, struct error *err)
{
	return open_missing(work, true, err);
}

int ports_open_internal(struct work *work, struct error *err)
{
	return open_missing(work, false, err);
}

int ports_dismiss_forwarders(struct work *work, struct error *err)
{
	scoped(entry_units) entries = { 0 };

	entry_units_list(work->record, &entries);
	list_each (entry, &entries)
		if (unit_signal(work->host, entry->forwarder, SIGHUP, err) < 0)
			return -1;
	return 0;
}
