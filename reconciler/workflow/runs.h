/*
 * The runs of workflows. What a run has done is in the ledger, and run_next() tells what follows
 * from that, so after a crash a run simply goes on.
 */
#pragma once

#include "workflow/parts.h"

/* The struct is copied. */
struct runs *runs_new(const struct workflow_parts *parts);
/* Ends the turns and merges under way as interrupted. */
void runs_free(struct runs *runs);

/*
 * Reads a workflow of the main branch, and commits the request for its stack and then the run.
 * Unless it fails at once, it replies with runs_report().
 */
int runs_start(struct runs *runs, const char *workflow, const char *task, const char *actor,
	       struct reply reply, struct error *err);
/* Call it after scheduler_pass(). */
void runs_pass(struct runs *runs);

/* run_to_json() for a user: with `activity`, and with `notes` also each turn's `note`. */
json_t *runs_report(const struct runs *runs, const struct run *run, bool notes);
