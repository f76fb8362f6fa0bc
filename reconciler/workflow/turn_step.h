/* The step of a run in which a persona takes its turn. node/turn/ does the work on the machine. */
#pragma once

#include "workflow/step.h"

/* `verified` says that the stack runs the branch's head and has passed `verify`. */
int turn_step_start(struct run_step *step, const struct persona *persona, bool verified,
		    struct error *err);
