/*
 * What a stack with `control: true` may ask for while a persona takes its turn in it, beyond what
 * any such stack may, and what counts against the workflow's `autonomy_actions`.
 *
 * A persona and the stack's services have one user id, so a call of either is the turn's.
 */
#pragma once

#include "routes/routes.h"

/* The caller is a stack in a turn, and may call the route for that stack: its own, or a fork. */
bool turn_access_allows(const struct route_parts *parts, const struct caller *caller,
			const struct route *route, const char *stack);
/* Counts or refuses an authorised call, if the caller is a stack in a turn or one of its forks. */
int turn_access_count(const struct route_parts *parts, const struct caller *caller,
		      const struct route *route, const json_t *body, struct error *err);

/* For a call of several steps: fails if the caller is a stack whose turn has ended. */
int turn_access_confirm(const struct route_parts *parts, const struct caller *caller,
			struct error *err);
