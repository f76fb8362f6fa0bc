/* What a run does next. This is pure, and the only place that decides on a merge. */
#pragma once

#include "model/run.h"

/* Whether the run's stack runs the head of its branch. */
enum run_stack_state {
	RUN_STACK_BUSY,	    /* it is on its way there, or waits for room */
	RUN_STACK_VERIFIED, /* it runs the head, and `verify` has passed */
	RUN_STACK_FAILING,
	RUN_STACK_GONE,
};

enum run_next_kind {
	RUN_NEXT_WAIT,
	RUN_NEXT_TURN,
	RUN_NEXT_MERGE,	 /* check the merge, and land it if that passes */
	RUN_NEXT_REVIEW, /* leave the head for a person to merge */
	RUN_NEXT_END,
};

struct run_decision {
	enum run_next_kind kind;
	const struct persona *persona; /* for RUN_NEXT_TURN */
	enum run_phase phase;	       /* for RUN_NEXT_END */
	char *reason;		       /* for RUN_NEXT_REVIEW and RUN_NEXT_END */
};

struct run_decision run_next(const struct run *run, enum run_stack_state stack);
void run_decision_release(struct run_decision *next);

/* It has ended with a result that makes the other attempts at its task needless. */
bool run_has_won(const struct run *run);
