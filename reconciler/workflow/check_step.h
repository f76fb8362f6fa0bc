/*
 * The check before a landing: `verify` on the merge of a run with the main branch, in a new stack
 * that starts from a new snapshot of its parent. It makes the merge commit, has the snapshot taken,
 * requests the stack, and later takes that stack's result.
 */
#pragma once

#include "workflow/step.h"

/* Zeroed, apart from `step`, it is idle. */
struct check_step {
	struct run_step *step;
	char *main, *commit;
	struct worker *worker;	 /* while the merge's tree is written */
	struct check_call *call; /* while the snapshot or the request is awaited */
};

/*
 * No check can start yet, since the parent is being deployed and so gives no snapshot. That is
 * usual just after another run has landed. It makes that the step's activity.
 */
bool check_step_awaits_parent(struct run_step *step);
/*
 * Adds a pending check of the run's tip on that commit of the main branch, and then finishes the
 * step. `has_main` says that the tip descends from the commit, and so needs no merge.
 */
void check_step_start(struct check_step *check, const char *main, bool has_main);
/* Calls off a start that is under way. */
void check_step_reset(struct check_step *check);

/* Records the result of the run's pending check, once there is one. */
void check_step_poll(struct run_step *step);
