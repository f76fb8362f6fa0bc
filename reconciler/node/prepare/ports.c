#include "node/prepare/ports.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "node/caps/freezer.h"
#include "node/network/ingress.h"
#include "node/stopping/teardown.h"
#include "node/systemd/definition.h"
#include "node/systemd/unit_name.h"

static int list_sockets(struct work *work, struct units *units, struct error *err)
{
	scoped(strings) names = { 0 };

	list_each (service, &work->record->release->spec->services) {
		owned(char) name = unit_name_of(work->record->name, service, 1, ROLE_INGRESS);

		if (service->publish.on)
			strings_add(&names, name);
	}
	return units_list_named(work->host, &names, units, err);
}

static bool is_open(const struct record *record, const struct service *service,
		    const struct units *units)
{
	owned(char) name = unit_name_of(record->name, service, 1, ROLE_INGRESS);
	owned(char) description = ingress_description(record, service);
	const struct unit *socket = units_find(units, name);

	return socket->state == UNIT_UP && text_equal(socket->description, description);
}

static void keep_open_ones(const struct record *record, const struct units *units,
			   struct strings *names)
{
	list_each (service, &record->release->spec->services) {
		owned(char) socket = unit_name_of(record->name, service, 1, ROLE_INGRESS);
		owned(char) proxy = unit_name_of_kind(KIND_INGRESS, record->name, service->name);

		if (service->publish.on && is_open(record, service, units)) {
			strings_remove(names, socket);
			strings_remove(names, proxy);
		}
	}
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
		if (unit_name_is_kind(*name, KIND_INGRESS))
			strings_add(&unwanted, *name);
	if (!all)
		keep_open_ones(work->record, &units, &unwanted);
	if (unwanted.count == 0)
		return 0;
	/*
	 * If a snapshot was killed, it may have left the proxy frozen, which then could not stop.
	 */
	if (freezer_thaw(work->host, stack, err) < 0 ||
	    teardown_units(work->host, stack, &unwanted, err) < 0)
		return -1;
	failpoint("converge.ingress-closed");
	return 0;
}

static bool must_open(const struct record *record, const struct service *service,
		      const struct units *units)
{
	return service->publish.on && !is_open(record, service, units);
}

static int blame(const struct service *service, struct error *err)
{
	return error_wrap(err, "cannot publish service '%s'", service->name);
}

int ports_reserve(const struct record *record, struct error *err)
{
	scoped(strings) names = { 0 };

	list_each (service, &record->release->spec->services) {
		owned(char) proxy = unit_name_of_kind(KIND_INGRESS, record->name, service->name);
		owned(char) socket = unit_name_of(record->name, service, 1, ROLE_INGRESS);

		if (service->publish.on)
			strings_add_many(&names, proxy, socket);
	}
	return definitions_reserve(&names, err);
}

int ports_open(struct work *work, struct error *err)
{
	const struct record *record = work->record;
	scoped(units) units = { 0 };

	if (list_sockets(work, &units, err) < 0)
		return -1;
	/* All are started before any is waited for. */
	list_each (service, &record->release->spec->services)
		if (must_open(record, service, &units) &&
		    ingress_open(work->host, record, service, err) < 0)
			return blame(service, err);
	list_each (service, &record->release->spec->services) {
		if (!must_open(record, service, &units))
			continue;
		if (ingress_await(work->host, record, service, err) < 0)
			return blame(service, err);
		failpoint("converge.ingress-opened");
	}
	return 0;
}
