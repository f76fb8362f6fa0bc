/* The replies that are a status, and that are given once a wait is over. */
#pragma once

#include "scheduler/waiters.h"
#include "status/status.h"

struct sync_options {
	const char *stack; /* NULL for all */
	bool fetch, retry; /* see struct wait */
};

/* Waits for WAIT_SYNCED. Replies with the status, and the "operations" that ended meanwhile. */
void status_await_sync(const struct status_sources *sources, struct waiters *waiters,
		       const struct sync_options *options, struct reply reply);
/*
 * Waits for the stacks of the request with that id, and replies with {stacks}: the status of those
 * that still follow from it. With WAIT_SETTLED, for a withdrawn request, those that are gone are
 * listed as "erased". With another goal, one that is gone is an error.
 */
void status_await_request(const struct status_sources *sources, struct waiters *waiters,
			  const char *request, const struct strings *stacks, enum wait_goal goal,
			  struct reply reply);
