/* Prepares new runs: a reader reads the workflow, and then each attempt's stack is requested. */
#pragma once

#include "workflow/parts.h"

struct run_order {
	const char *workflow, *task;
	const char *actor;
	const char *api_key; /* the id of the actor's key, or NULL */
};

/*
 * Takes a run whose stack's request has just been committed. `reply` is NULL for each attempt but
 * the last, and is to be sent.
 */
typedef void run_prepared(struct run *run, const struct reply *reply, void *context);

struct run_starts *run_starts_new(const struct workflow_parts *parts, run_prepared *prepared,
				  void *context);
/* Replies to those that are under way that the reconciler is stopping. */
void run_starts_free(struct run_starts *starts);

/* The main branch must have been read. A failure is sent as the reply. */
void run_starts_add(struct run_starts *starts, const struct run_order *order, struct reply reply);
