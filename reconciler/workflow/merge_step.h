/*
 * The last step of a run that has been signed off, once its turn in the line has come.
 *
 * It fetches the main branch, and has a reader examine the merge. If a check has passed on that
 * very commit of the main branch, it lands what was checked. Otherwise it starts a check, and
 * begins again when that has ended. What only a person may settle is left for review.
 */
#pragma once

#include "reader/merge_check.h"
#include "workflow/check_step.h"

enum merge_state {
	MERGE_STEP_IDLE, /* also while a check is pending */
	MERGE_STEP_FETCHING,
	MERGE_STEP_EXAMINING,
	MERGE_STEP_EXAMINED,
	MERGE_STEP_STARTING_CHECK,
	/* It has begun to write to the remote or the forge, and can no longer be called off. */
	MERGE_STEP_DELIVERING,
};

/* Zeroed, apart from `step` and `check.step`, it is idle. */
struct merge_step {
	struct run_step *step;
	struct check_step check;
	enum merge_state state;
	struct fetch_ticket fetch; /* the tracker's ticket */
	struct reader_call *call;  /* while it is examining */
	char *main;		   /* the commit of the main branch that is examined */
	enum merge_method method;
	char *review_reason; /* why a person has to merge it; NULL if Paddock may */
};

/*
 * Goes on as far as it can without waiting. The driver calls it in each pass until it is
 * delivering. With a `review_reason`, it does not merge. With a `stop_reason`, it only finds out
 * whether the run has landed already, as it may have just before a crash.
 */
int merge_step_advance(struct merge_step *merge, const char *review_reason, const char *stop_reason,
		       struct error *err);
/* Makes it idle, so that the next try begins with a new fetch. */
void merge_step_reset(struct merge_step *merge);
