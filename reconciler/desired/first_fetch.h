/*
 * The time from the reconciler's start until it has read the main branch. A grant may have been
 * withdrawn while it was down, so no stack is started at first. But stacks must also come back
 * without the remote: after a short wait they start, within what the last fetch allows them.
 */
#pragma once

#include "loop/alarm.h"
#include "loop/reply.h"
#include "model/desired.h"

struct tracker;

struct first_fetch {
	bool awaited;
	/* What the fetch before this start brought, once the wait is given up. */
	struct desired *before;
	struct alarm patience;
	struct {
		struct reply *items;
		size_t count;
	} waiters;
};

void first_fetch_begin(struct tracker *tracker);
/* True once the main branch has been read, or an attempt to read it has failed. */
bool first_fetch_has_ended(const struct tracker *tracker);
/* Answers with an empty result once it has ended, or with an error if the reconciler stops. */
void first_fetch_wait(struct tracker *tracker, struct reply reply);
/* Ends the wait once the fetch has ended. Call it before planning. */
void first_fetch_pass(struct tracker *tracker);
void first_fetch_release(struct first_fetch *first_fetch);
