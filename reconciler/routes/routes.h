/* The table of routes, with who may call each. A test compares schema/openapi.yaml with it. */
#pragma once

#include "routes/call.h"

struct route {
	const char *method;
	const char *path; /* "*" stands for one segment */
	enum access access;
	route_handler *handle;
	const char *members; /* the keys allowed in its body or query, space-separated; or NULL */
	enum person_role people; /* the least role with which a person may call it */
	enum action_kind action; /* what post_action() submits for the stack in the path */
	bool verbatim;		 /* its result is not a status, even if it has a key "stacks" */
	bool needs_main;	 /* just after a start, it waits for the first fetch */
	bool streams; /* it takes an upgrade, and its handler bounds the number of those calls */
	bool relayed; /* another process reads its body and answers; see api/relay.h */
	bool feeds; /* its handler answers through a relay, and bounds the number of those calls */
	bool signs_out;	     /* it ends the caller's session */
	bool outlasts_stack; /* the key whose stack has ended may still call it */
	/* Admits a caller whom `access` would refuse; or NULL. */
	bool (*also_admits)(const struct route_parts *parts, const struct caller *caller,
			    const char *stack);
};

/* NULL if there is none. `parameter` is what "*" stood for, for the caller to free. */
const struct route *routes_find(const char *method, const char *path, char **parameter);

/* Refuses a member that the route does not take, so that a misspelt one is not ignored. */
int route_check_members(const struct route *route, const json_t *body, struct error *err);
