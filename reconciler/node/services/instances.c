#include "node/services/instances.h"

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "node/sandbox/directory.h"
#include "spec/stack/egress.h"
#include "spec/stack/gateways.h"
#include "spec/stack/ports.h"
#include "supervision/instance_file.h"

enum { OWN_PORTS = UINT16_MAX + 1 - FIRST_OWN_PORT };

static void note_taken(bool *taken, unsigned port)
{
	if (port >= FIRST_OWN_PORT && port <= UINT16_MAX)
		taken[port - FIRST_OWN_PORT] = true;
}

/* The search starts at random, since not every server can bind a port that was just in use. */
int instances_choose_port(const struct record *record, unsigned *port, struct error *err)
{
	owned(char) traffic = sandbox_traffic_path(record->name, "");
	unsigned start = random_below(OWN_PORTS);
	bool taken[OWN_PORTS] = { false };
	scoped(service_ports) declared = { 0 };
	scoped(strings) units = { 0 };

	if (directory_search(traffic, "@", &units, err) < 0)
		return -1;
	list_each (unit, &units) {
		owned(char) path = sandbox_traffic_path(record->name, *unit);
		struct instance_status state;

		if (instance_file_load(path, &state))
			note_taken(taken, state.port);
	}
	note_taken(taken, EGRESS_PORT);
	note_taken(taken, GATEWAY_PORT);
	service_ports_of_stack(&declared, record->release->spec);
	list_each (other, &declared)
		note_taken(taken, other->number);
	list_each (link, &record->release->spec->links)
		note_taken(taken, link->port);
	for (unsigned i = 0; i < OWN_PORTS; i++) {
		*port = FIRST_OWN_PORT + (start + i) % OWN_PORTS;
		if (!taken[*port - FIRST_OWN_PORT])
			return 0;
	}
	return error_set(err, FAULT_INPUT, "the stack has more than %d instances that overlap",
			 OWN_PORTS);
}

int instances_add(const char *stack, const char *unit, unsigned port, struct error *err)
{
	owned(char) path = sandbox_traffic_path(stack, unit);

	return instance_file_make(path, port, err);
}

int instances_adopt(const char *stack, const char *unit, unsigned *port, struct error *err)
{
	owned(char) path = sandbox_traffic_path(stack, unit);
	struct instance_status state;

	if (!instance_file_load(path, &state))
		return instance_file_make(path, *port, err);
	*port = state.port;
	return 0;
}

int instances_confirm(const char *stack, const char *unit, struct error *err)
{
	owned(char) path = sandbox_traffic_path(stack, unit);

	return instance_file_confirm(path, err);
}

bool instances_is_ready(const char *stack, const char *unit)
{
	owned(char) path = sandbox_traffic_path(stack, unit);
	struct instance_status state;

	return instance_file_load(path, &state) && instance_takes_connections(&state);
}
