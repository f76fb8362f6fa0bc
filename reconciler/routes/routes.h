/* Every route of the API, and who may call it. A test holds schema/openapi.yaml to this. */
#pragma once

#include "routes/call.h"

struct route {
	const char *method;
	const char *path; /* "*" stands for one segment */
	enum access access;
	route_handler *handle;
	const char *members;	 /* all that its body or query may have, between spaces; or NULL */
	enum action_kind action; /* what post_action() submits for the stack in the path */
	bool verbatim;	 /* its result is someone else's JSON, which caller_view() would misread */
	bool needs_main; /* just after a start, it waits for the first fetch */
};

/* NULL if there is none. `parameter` is what "*" stood for, for the caller to free. */
const struct route *routes_find(const char *method, const char *path, char **parameter);

/* Refuses a member that the route does not take, lest a misspelt one pass for an absent one. */
int route_check_members(const struct route *route, const json_t *body, struct error *err);
