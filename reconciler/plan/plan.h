/* A plan: the next action for each stack that needs one. plan/planner.h makes it. */
#pragma once

#include "model/action.h"
#include "plan/situation.h"

struct plan {
	struct map actions;  /* record_key() -> struct action that can start at once */
	struct map deferred; /* the same, for actions that wait for what their `obstacle` says */
	int64_t wake_at;     /* when time alone will change the plan, or 0 */
};

void plan_release(struct plan *plan);
