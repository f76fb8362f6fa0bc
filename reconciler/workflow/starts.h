/* Prepares new runs: a reader reads the workflow, and then the run's stack is requested. */
#pragma once

#include "workflow/parts.h"

/* Takes a run whose stack's request has just been committed, and sends the reply. */
typedef void run_prepared(struct run *run, const struct reply *reply, void *context);

struct run_starts *run_starts_new(struct tracker *tracker, run_prepared *prepared, void *context);
/* Replies to those that are under way that the reconciler is stopping. */
void run_starts_free(struct run_starts *starts);

/* The main branch must have been read. A failure is sent as the reply. */
void run_starts_add(struct run_starts *starts, const char *workflow, const char *task,
		    const char *actor, struct reply reply);
