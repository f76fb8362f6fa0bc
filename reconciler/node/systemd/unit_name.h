/*
 * The names of a stack's units. A name says whose the unit is, so what runs can
 * be found from the machine alone. Every `char *` returned is the caller's.
 *
 *	paddock-web@shop:api.service		the first replica of a service
 *	paddock-worker@shop:mailer:2.service	a further one
 *	paddock-web@shop:api:b.service		the second slot of a replica that overlaps
 *	paddock-cron@shop:report.timer		starts the .service of that name
 *	paddock-ingress@shop:api.socket		likewise
 *	paddock-internal@shop:api.socket	likewise
 *	paddock-link@shop:pay.socket		likewise; the link "pay"
 *	paddock-allow@bank:api--shop.socket	likewise; the other end of that link
 *	paddock-egress@shop:stack.socket	likewise
 *	paddock-init@shop:db.service
 *	paddock-sandbox@shop:stack.service	the holder; also :build and :turn
 *	paddock-shop.slice
 *	paddock-shop-api:1.slice		in that; a replica with caps of its own
 *	paddock-shop-build:0.slice		likewise; a build and its holder
 *	paddock-shop:children.slice		beside the parent's; its children share it
 *	paddock-shop:children-try_it.slice	in that one; child "try-it"
 */
#pragma once

#include "model/observed.h"
#include "spec/stack/stack.h"

/* Every stack's slice is below this one. */
#define ROOT_SLICE "paddock.slice"
/* Matches every unit that unit_name_parse() accepts, and a few that it does not. */
#define STACK_UNITS_PATTERN "paddock-*@*"

#define KIND_INGRESS "ingress"
#define KIND_INTERNAL "internal"
#define KIND_LINK "link"
#define KIND_ALLOW "allow"
#define KIND_EGRESS "egress"
#define KIND_INIT "init"
#define KIND_SANDBOX "sandbox"
/* The name of the holder that a stack's services use. */
#define STACKS_HOLDER "stack"

/* A replica that overlaps has two units, so that one can start while the other serves. */
enum slot { SLOT_A, SLOT_B };

struct unit_name {
	char *stack, *service;
	unsigned replica; /* from 1 */
	enum instance_role role;
};

/* The unit that plays a role for a service. Only ROLE_MAIN has more than one replica. */
char *unit_name_of(const char *stack, const struct service *service, unsigned replica,
		   enum instance_role role);
/* As that for ROLE_MAIN, which gives SLOT_A. */
char *unit_name_in_slot(const char *stack, const struct service *service, unsigned replica,
			enum slot slot);
/* Adds the name of the service's timer, if it has one, and then those of each replica. */
void unit_names_of_service(const char *stack, const struct service *service, struct strings *names);
/*
 * Parses a name that unit_name_of() makes. False for any other unit, such as a holder, an `init`,
 * a forwarder or a unit that is not Paddock's.
 */
bool unit_name_parse(const char *unit, struct unit_name *name);
void unit_name_release(struct unit_name *name);

/* For the role and the name of an entry point; see model/entry_points.h. */
const char *unit_kind_of_socket(enum instance_role role);
char *unit_name_of_socket(enum instance_role role, const char *stack, const char *name);
/* True for the socket or the forwarder of an entry point, and then sets its role. */
bool unit_name_is_entry_point(const char *unit, enum instance_role *role);

/* "paddock-KIND@STACK:NAME.service". */
char *unit_name_of_kind(const char *kind, const char *stack, const char *name);
bool unit_name_is_kind(const char *unit, const char *kind);
/* The stack whose services the unit is the holder for. NULL for any other unit. */
char *unit_name_to_stack_of_holder(const char *unit);
/* Matches all units of one stack but its slices. */
char *unit_name_pattern(const char *stack);

/* `parent` is the spec's, so NULL for most stacks; "*" gives a pattern for any parent. */
char *unit_name_of_slice(const char *stack, const char *parent);
char *unit_name_of_replica_slice(const char *stack, const char *parent, const char *service,
				 unsigned replica, enum slot slot);
char *unit_name_of_build_slice(const char *stack, const char *parent);
char *unit_name_of_children(const char *parent);

/* The slice that holds this one; NULL for ROOT_SLICE. */
char *slice_name_above(const char *slice);
/* A slice's control group, from the top of any hierarchy: "/paddock.slice/paddock-shop.slice". */
char *slice_name_to_group(const char *slice);
/* The same for a unit in that slice. */
char *unit_name_to_group(const char *slice, const char *unit);

/* The name of a stack's user and group on the host. */
char *user_name_of(uid_t uid);
