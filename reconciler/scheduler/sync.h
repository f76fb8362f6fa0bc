/* Those who wait until the reconciler has fetched, settled and pushed. */
#pragma once

#include "scheduler/operation.h"

struct sync_request {
	const char *stack; /* NULL for all */
	bool fetch, retry;
};

struct syncs *syncs_new(struct daemon *daemon);
void syncs_free(struct syncs *syncs);

/*
 * Replies with the report_status() of the stack or stacks, and in
 * "operations" those that ended meanwhile.
 */
void syncs_add(struct syncs *syncs, const struct sync_request *request, struct reply reply);
void syncs_tell(struct syncs *syncs, const struct operation *ended);
/* Moves each on as far as it can go. */
void syncs_pass(struct syncs *syncs);
