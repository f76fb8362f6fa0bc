/*
 * The runs of workflows. What a run has done is in the ledger, and run_next() tells what
 * follows from that, so after a crash a run simply goes on.
 */
#pragma once

#include "daemon/daemon.h"

struct runs *runs_new(struct daemon *daemon);
/* Ends the turns and merges under way as interrupted. */
void runs_free(struct runs *runs);

/* Commits a run of a workflow of the main branch, and the request for its stack. Replies with it.
 */
int runs_start(struct runs *runs, const char *workflow, const char *task, const char *actor,
	       struct reply reply, struct error *err);
/* Call it after scheduler_pass(). */
void runs_pass(struct runs *runs);

/* run_to_json() for a user: with `activity`, and with `notes` also each turn's `note`. */
json_t *runs_report(const struct runs *runs, const struct run *run, bool notes);
