/*
 * The runs of workflows. What a run has done is in the ledger, and run_next() tells what follows
 * from that, so after a crash a run simply goes on.
 */
#pragma once

#include "workflow/starts.h"

/* The struct is copied. */
struct runs *runs_new(const struct workflow_parts *parts);
/* Ends the turns and merges under way as interrupted. */
void runs_free(struct runs *runs);

/*
 * Reads a workflow of the main branch, and commits each attempt with the request for its stack.
 * Unless it fails at once, it replies with runs_report() of the first.
 */
int runs_start(struct runs *runs, const struct run_order *order, struct reply reply,
	       struct error *err);
/* Durably stops the run, and the other attempts at its task. */
int runs_stop(struct runs *runs, const struct run *run, const char *actor, struct error *err);
/* Call it after scheduler_pass(). */
void runs_pass(struct runs *runs);

/*
 * run_to_json() for a user: with `activity`, with the ids of all `attempts` if there are several,
 * and with `notes` also each turn's `note`.
 */
json_t *runs_report(const struct runs *runs, const struct run *run, bool notes);

/* A persona is taking its turn in the stack with that incarnation, which may be NULL. */
bool runs_has_turn(const struct runs *runs, const char *incarnation);
/* Counts against the turn under way in the stack's run, if any. The stack may be a fork. */
int runs_count_actions(struct runs *runs, const char *incarnation, unsigned more,
		       struct error *err);
/* These two need a turn in the stack. workflow/turn_step.h and workflow/try_step.h describe them.
 */
int runs_count_commits(struct runs *runs, const char *incarnation, unsigned commits,
		       struct error *err);
void runs_try(struct runs *runs, const char *incarnation, struct reply reply);
/* Has a fork whose request was just committed end with the run, if there is such a turn. */
void runs_add_fork(struct runs *runs, const char *incarnation, const char *fork);
