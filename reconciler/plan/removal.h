/* Plans the end of stacks: removal, expiry, and the clearing of what they leave behind. */
#pragma once

#include "plan/stack_view.h"

/*
 * Plans for a recorded stack that is to end, is ending or does not run. Returns false if the stack
 * runs on, and the caller is to plan its next action.
 */
bool removal_plan(const struct stack_view *view);
/* The stack is live, is not ending, and is not about to. A held stack is spared too. */
bool removal_spares(const struct stack_view *view);

/* Plans to clear away what is on the machine under a name that no live record has. */
void removal_plan_orphans(const struct situation *situation, struct plan *plan);
