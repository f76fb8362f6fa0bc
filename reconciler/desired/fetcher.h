/*
 * Keeps up with the remote's branch and its pull requests: it fetches at intervals,
 * when a local repository changes, and when asked. A failure leaves what was
 * read before in place, and shows as TROUBLE_FETCH.
 */
#pragma once

#include "desired/state.h"

/* Starts the first fetch. */
struct follower *follower_new(struct tracker *tracker);
void follower_free(struct follower *follower);

/* Asks for a fetch that starts no earlier than now, and returns a ticket for it. */
uint64_t follower_request(struct follower *follower);
/* That fetch has ended, well or not. */
bool follower_has_served(const struct follower *follower, uint64_t ticket);
/* On news of a push: asks for a quicker fetch, which leaves out the remote's copy of the trail. */
void follower_hurry(struct follower *follower);

/*
 * Fetches every branch without acting on any, and replies with the plan_explain()
 * of a revision (NULL: the followed branch).
 */
void follower_plan(struct follower *follower, const char *revision, forecast_done *done,
		   void *context);
/* The same fetch, after which it replies only with {revision}, the id of that commit. */
void follower_resolve(struct follower *follower, const char *revision, struct reply reply);
