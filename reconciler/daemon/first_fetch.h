/*
 * The time from the reconciler's start until it has read the main branch. A grant may have been
 * withdrawn while it was down, so no stack is started at first. But stacks must also come back
 * without the remote: after a short wait they start, within what the last fetch allows them.
 */
#pragma once

#include "daemon/alarm.h"
#include "model/desired.h"

struct daemon;

struct first_fetch {
	bool awaited;
	struct desired
		*before; /* what the fetch before this start brought, once the wait is given up */
	struct alarm patience;
};

void first_fetch_begin(struct daemon *daemon);
/* Ends the wait once the fetch has ended. Call it before planning. */
void first_fetch_pass(struct daemon *daemon);
void first_fetch_release(struct first_fetch *first_fetch);
