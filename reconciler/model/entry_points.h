/*
 * The ports of a stack that systemd listens on and a forwarder serves, as its record has them.
 * node/network/entry_point.h opens them, and the planner looks for those that have closed.
 */
#pragma once

#include "model/observed.h"
#include "model/record.h"

struct entry_point {
	enum instance_role role;       /* that of its socket, which says where it listens */
	char *name;		       /* unique for its role in the stack */
	unsigned port;		       /* that it listens on; 0 for ROLE_ALLOW */
	const struct service *service; /* that it leads to; NULL for ROLE_LINK */
	unsigned service_port; /* that it leads to, if that is not the service's `port`; or 0 */
	char *link; /* "LINKER to STACK/SERVICE", the same at both ends of a link; or NULL */
};

struct entry_points {
	struct entry_point *items;
	size_t count;
};

/* Adds those of the record's release. They borrow from it. */
void entry_points_list(const struct record *record, struct entry_points *points);
/* The same for those that lead to one of its services. */
void entry_points_add_service(const struct record *record, const struct service *service,
			      struct entry_points *points);
/* The same for those of its links. */
void entry_points_add_links(const struct record *record, struct entry_points *points);
void entry_points_release(struct entry_points *points);

/*
 * The name that a service's `allow` must have for the stack's links to work: its parent's, or the
 * one that the main branch declares it under. NULL if there is none. The caller frees it.
 */
char *entry_points_linker(const struct record *record);
/* The name of the entry point through which that stack reaches a service. The caller frees it. */
char *entry_points_allow_name(const char *service, const char *linker);
