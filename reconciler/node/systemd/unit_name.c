#include "node/systemd/unit_name.h"

#include <limits.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

#define PREFIX "paddock-"
#define CHILDREN ":children" /* no stack's name has a colon */
#define SECOND_SLOT "b"
#define BUILD "-build:0" /* no service has a replica 0 */

static const char *suffix_of(enum slot slot)
{
	return slot == SLOT_B ? ":" SECOND_SLOT : "";
}

char *unit_name_in_slot(const char *stack, const struct service *service, unsigned replica,
			enum slot slot)
{
	owned(char) name = replica > 1 ?
				   text_format("%s:%u%s", service->name, replica, suffix_of(slot)) :
				   text_format("%s%s", service->name, suffix_of(slot));

	return unit_name_of_kind(service_type_name(service->type), stack, name);
}

/* NULL for a role that is no socket's. */
static const char *const socket_kinds[] = {
	[ROLE_INGRESS] = KIND_INGRESS,
	[ROLE_INTERNAL] = KIND_INTERNAL,
	[ROLE_LINK] = KIND_LINK,
	[ROLE_ALLOW] = KIND_ALLOW,
};

const char *unit_kind_of_socket(enum instance_role role)
{
	return socket_kinds[role];
}

char *unit_name_of_socket(enum instance_role role, const char *stack, const char *name)
{
	return text_format(PREFIX "%s@%s:%s.socket", socket_kinds[role], stack, name);
}

bool unit_name_is_entry_point(const char *unit, enum instance_role *role)
{
	for (size_t i = 0; i < ARRAY_SIZE(socket_kinds); i++)
		if (socket_kinds[i] && unit_name_is_kind(unit, socket_kinds[i])) {
			*role = (enum instance_role)i;
			return true;
		}
	return false;
}

char *unit_name_of(const char *stack, const struct service *service, unsigned replica,
		   enum instance_role role)
{
	switch (role) {
	case ROLE_INGRESS:
	case ROLE_INTERNAL:
	case ROLE_LINK:
	case ROLE_ALLOW:
		return unit_name_of_socket(role, stack, service->name);
	case ROLE_TIMER:
		return text_format(PREFIX "%s@%s:%s.timer", service_type_name(service->type), stack,
				   service->name);
	case ROLE_MAIN:
		break;
	}
	return unit_name_in_slot(stack, service, replica, SLOT_A);
}

void unit_names_of_service(const char *stack, const struct service *service, struct strings *names)
{
	enum slot last = service_overlaps(service) ? SLOT_B : SLOT_A;

	if (service->type == SERVICE_CRON) {
		owned(char) timer = unit_name_of(stack, service, 1, ROLE_TIMER);

		strings_add(names, timer);
	}
	for (unsigned replica = 1; replica <= service->replicas; replica++)
		for (enum slot slot = SLOT_A; slot <= last; slot++) {
			owned(char) name = unit_name_in_slot(stack, service, replica, slot);

			strings_add(names, name);
		}
}

static bool find_role(const char *unit, enum instance_role *role)
{
	if (text_ends_with(unit, ".socket"))
		return unit_name_is_entry_point(unit, role);
	if (text_ends_with(unit, ".timer")) {
		*role = ROLE_TIMER;
		return unit_name_is_kind(unit, service_type_name(SERVICE_CRON));
	}
	*role = ROLE_MAIN;
	for (enum service_type type = SERVICE_WORKER; type <= SERVICE_STATIC; type++)
		if (unit_name_is_kind(unit, service_type_name(type)))
			return text_ends_with(unit, ".service");
	return false;
}

bool unit_name_parse(const char *unit, struct unit_name *name)
{
	enum instance_role role = ROLE_MAIN;

	if (!find_role(unit, &role))
		return false;

	const char *start = strchr(unit, '@') + 1;
	owned(char) instance = text_slice(start, (size_t)(strrchr(unit, '.') - start));
	scoped(strings) parts = { 0 };
	uint64_t replica = 1;

	strings_split(&parts, instance, ":");

	bool second = role == ROLE_MAIN && parts.count > 2 &&
		      text_equal(parts.items[parts.count - 1], SECOND_SLOT);
	size_t count = parts.count - second;

	if (count == 3) {
		if (role != ROLE_MAIN || !text_to_number(parts.items[2], UINT_MAX, &replica) ||
		    replica < 2)
			return false;
	} else if (count != 2) {
		return false;
	}
	*name = (struct unit_name){ .stack = text_copy(parts.items[0]),
				    .service = text_copy(parts.items[1]),
				    .replica = (unsigned)replica,
				    .role = role };
	return true;
}

void unit_name_release(struct unit_name *name)
{
	free(name->stack);
	free(name->service);
	*name = (struct unit_name){ 0 };
}

char *unit_name_of_kind(const char *kind, const char *stack, const char *name)
{
	return text_format(PREFIX "%s@%s:%s.service", kind, stack, name);
}

bool unit_name_is_kind(const char *unit, const char *kind)
{
	const char *rest = text_after(unit, PREFIX);

	rest = rest ? text_after(rest, kind) : NULL;
	return rest && *rest == '@';
}

char *unit_name_to_stack_of_holder(const char *unit)
{
	const char *stack = text_after(unit, PREFIX KIND_SANDBOX "@");

	if (!stack || !text_ends_with(stack, ":" STACKS_HOLDER ".service"))
		return NULL;
	return text_slice(stack, strcspn(stack, ":"));
}

char *unit_name_pattern(const char *stack)
{
	return text_format(PREFIX "*@%s:*", stack);
}

/* In a slice's name a dash means "below", which would put stack "a-b" inside stack "a". */
static char *without_dashes(const char *name)
{
	char *plain = text_copy(name);

	for (char *dash = strchr(plain, '-'); dash; dash = strchr(dash, '-'))
		*dash = '_';
	return plain;
}

/* What a stack's slice has between "paddock-" and ".slice". */
static char *slice_stem(const char *stack, const char *parent)
{
	owned(char) own = without_dashes(stack);

	if (!parent)
		return take(own);

	owned(char) above = without_dashes(parent);

	return text_format("%s" CHILDREN "-%s", above, own);
}

char *unit_name_of_slice(const char *stack, const char *parent)
{
	owned(char) place = slice_stem(stack, parent);

	return text_format(PREFIX "%s.slice", place);
}

char *unit_name_of_replica_slice(const char *stack, const char *parent, const char *service,
				 unsigned replica, enum slot slot)
{
	owned(char) place = slice_stem(stack, parent);
	owned(char) own = without_dashes(service);

	return text_format(PREFIX "%s-%s:%u%s.slice", place, own, replica, suffix_of(slot));
}

char *unit_name_of_build_slice(const char *stack, const char *parent)
{
	owned(char) place = slice_stem(stack, parent);

	return text_format(PREFIX "%s" BUILD ".slice", place);
}

char *unit_name_of_children(const char *parent)
{
	owned(char) own = without_dashes(parent);

	return text_format(PREFIX "%s" CHILDREN ".slice", own);
}

char *slice_name_above(const char *slice)
{
	const char *dash = strrchr(slice, '-');

	return dash ? text_format("%.*s.slice", (int)(dash - slice), slice) : NULL;
}

char *slice_name_to_group(const char *slice)
{
	scoped(buffer) path = { 0 };

	for (const char *dash = strchr(slice, '-'); dash; dash = strchr(dash + 1, '-'))
		buffer_printf(&path, "/%.*s.slice", (int)(dash - slice), slice);
	buffer_printf(&path, "/%s", slice);
	return buffer_take(&path);
}

char *unit_name_to_group(const char *slice, const char *unit)
{
	owned(char) above = slice_name_to_group(slice);

	return text_format("%s/%s", above, unit);
}

char *user_name_of(uid_t uid)
{
	return text_format(PREFIX "%u", (unsigned)uid);
}
