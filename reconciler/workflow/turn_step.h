/* The step of a run in which a persona takes its turn. node/turn/ does the work on the machine. */
#pragma once

#include "workflow/step.h"

/* `verified` says that the stack runs the branch's head and has passed `verify`. */
int turn_step_start(struct run_step *step, const struct persona *persona, bool verified,
		    struct error *err);

/* These two refuse what would take the turn under way beyond its `autonomy_actions`. */
int turn_step_count_actions(struct run_step *step, unsigned more, struct error *err);
/* `commits` is how many the turn is about to have in all. */
int turn_step_count_commits(struct run_step *step, unsigned commits, struct error *err);
