#include "scheduler/allot.h"

#include <grp.h>
#include <netinet/in.h>
#include <pwd.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "base/user_ids.h"
#include "spec/stack/ports.h"

/*
 * Both searches start at a random place, so that reconcilers which share a
 * machine and know nothing of each other still keep apart. User ids stay below
 * the 21 bits that tar can store; ports, below the kernel's ephemeral range.
 */
enum {
	UID_FIRST = 700001,
	UID_COUNT = 1300000,
	PORT_FIRST = 20000,
	PORT_COUNT = 10000,
};

/* Two stacks with the same subordinate ids would share the kernel's limits for each user. */
static bool uid_is_recorded(const struct map *records, uid_t uid)
{
	list_each (entry, records) {
		const struct record *record = entry->value;

		if (record->uid && subordinate_range_of(record->uid) == subordinate_range_of(uid))
			return true;
	}
	return false;
}

static bool uid_is_taken(uid_t uid)
{
	return ids_are_lent(uid, 1) || getpwuid(uid) || getgrgid(uid);
}

/* The next id is the stack's too: see builder_of(). */
static int allot_uid(const struct map *records, uid_t *out, struct error *err)
{
	for (unsigned attempt = 0; attempt < 1000; attempt++) {
		uid_t uid = UID_FIRST + 2 * random_below(UID_COUNT / 2);

		if (!uid_is_recorded(records, uid) && !uid_is_taken(uid) &&
		    !uid_is_taken(builder_of(uid))) {
			*out = uid;
			return 0;
		}
	}
	error_set(err, FAULT_TRANSIENT, "no user id from %d to %d is free", UID_FIRST,
		  UID_FIRST + UID_COUNT - 1);
	return error_hint(err, "leave part of that range out of /etc/subuid");
}

static bool ports_have(const struct ports *ports, unsigned number)
{
	list_each (port, ports)
		if (port->number == number)
			return true;
	return false;
}

static bool release_picks(const struct release *release, unsigned number)
{
	return stack_picks_host_port(release->spec, number);
}

static bool port_is_free(const struct map *records, const struct action *action, unsigned number)
{
	if (ports_have(&action->allotment.ports, number) || release_picks(action->release, number))
		return false;
	list_each (entry, records) {
		const struct record *record = entry->value;

		if (ports_have(&record->ports, number) || release_picks(record->release, number))
			return false;
	}

	owned_fd probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons((uint16_t)number),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

	return probe >= 0 && bind(probe, (struct sockaddr *)&address, sizeof(address)) == 0;
}

static int allot_port(const struct map *records, struct action *action, const char *service,
		      struct error *err)
{
	unsigned start = random_below(PORT_COUNT);

	for (unsigned i = 0; i < PORT_COUNT; i++) {
		unsigned number = PORT_FIRST + (start + i) % PORT_COUNT;

		if (port_is_free(records, action, number)) {
			ports_add(&action->allotment.ports, service, number);
			return 0;
		}
	}
	return error_set(err, FAULT_TRANSIENT, "no loopback port from %d to %d is free", PORT_FIRST,
			 PORT_FIRST + PORT_COUNT - 1);
}

/* A child runs what its parent runs, which may be the only version that reads the cloned data. */
static void hand_down_pins(const struct map *records, struct action *action)
{
	const struct stack *spec = action->release->spec;
	const struct record *parent = spec->parent ? map_get(records, spec->parent) : NULL;

	if (!parent)
		return;
	list_each (pin, &parent->images)
		if (stack_uses_image(spec, pin->key) &&
		    !pairs_get(&action->allotment.images, pin->key))
			pairs_set(&action->allotment.images, pin->key, pin->value);
}

static bool takes_checkpoint(const struct action *action)
{
	if (action->kind == ACTION_UPDATE ||
	    (action->kind == ACTION_PROVISION && action->predecessor))
		return action->release->spec->checkpoints.before_update;
	return action->kind == ACTION_RESTORE || action->kind == ACTION_RESET ||
	       (action->kind == ACTION_CHECKPOINT && !action->deletes_checkpoint);
}

int allot(const struct map *records, struct action *action, struct error *err)
{
	const struct record *record = map_get(records, action->predecessor ? action->predecessor :
									     action->stack);

	if (action->kind == ACTION_SNAPSHOT)
		text_move(&action->allotment.snapshot, random_hex(6));
	if (takes_checkpoint(action))
		text_move(&action->allotment.checkpoint.id, random_hex(6));
	if (!action->release)
		return 0;
	if (!record) {
		action->allotment.incarnation = random_hex(6);
		if (allot_uid(records, &action->allotment.uid, err) < 0)
			return -1;
	}
	if (action->record_only)
		return 0;
	hand_down_pins(records, action);

	scoped(service_ports) ports = { 0 };

	service_ports_of_stack(&ports, action->release->spec);
	list_each (port, &ports) {
		if (!port->publish.on || port->publish.port ||
		    (record && ports_get(&record->ports, port->name)))
			continue;
		if (allot_port(records, action, port->name, err) < 0)
			return -1;
	}
	return 0;
}
