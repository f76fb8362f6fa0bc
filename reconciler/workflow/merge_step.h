/*
 * The last step of a run that has been signed off. It fetches the main branch, has a reader check
 * the merge, and then either merges the run's head or leaves it for a person to review.
 */
#pragma once

#include "reader/merge_check.h"
#include "workflow/step.h"

enum merge_state {
	MERGE_STEP_IDLE,
	MERGE_STEP_FETCHING,
	MERGE_STEP_CHECKING,
	MERGE_STEP_CHECKED,
	/* It has begun to write to the remote or the forge, and can no longer be called off. */
	MERGE_STEP_DELIVERING,
};

/* Zeroed, apart from `step`, it is idle. */
struct merge_step {
	struct run_step *step;
	enum merge_state state;
	struct fetch_ticket fetch; /* the tracker's ticket */
	struct reader_call *call;  /* while it is checking */
	char *main;		   /* the commit of the main branch that is checked against */
	enum merge_method method;
	char *review_reason; /* why a person has to merge it; NULL if Paddock may */
};

/*
 * Goes on as far as it can without waiting. The driver calls it in each pass in which the run is
 * still fit to be merged, until it is delivering. With a `review_reason`, it does not merge.
 */
int merge_step_advance(struct merge_step *merge, const char *review_reason, struct error *err);
/* Makes it idle, so that the next try begins with a new fetch. */
void merge_step_reset(struct merge_step *merge);
