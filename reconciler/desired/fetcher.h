/*
 * Fetches from the remote: at intervals, when a local repository changes, and when asked.
 *
 * It works in rounds, one at a time. A round asks the forge for the open pull requests, and then
 * runs git. In that order, no pull request is newer than the main branch that comes with it.
 */
#pragma once

#include "desired/context.h"
#include "forge/queue.h"
#include "model/pull.h"

/*
 * Called when git has ended. `listed` is the forge's whole list of open pull requests, or NULL if
 * there is no forge or it has failed. `failure` is NULL if the branches were fetched.
 */
typedef void fetch_done(const struct pulls *listed, const struct error *failure, void *context);

/*
 * Starts the first round. Each round that is meant to be acted on calls `fetched`, and then lasts,
 * as does `listed`, until fetcher_end_round().
 */
struct fetcher *fetcher_new(const struct tracker_context *context, struct forge_queue *forge,
			    fetch_done *fetched, void *fetched_context);
/* No callback is called any more. */
void fetcher_free(struct fetcher *fetcher);
void fetcher_end_round(struct fetcher *fetcher);

/* Asks for a round that starts no earlier than this call, and returns a ticket for it. */
uint64_t fetcher_request(struct fetcher *fetcher);
/* That round has ended, well or not. */
bool fetcher_has_served(const struct fetcher *fetcher, uint64_t ticket);
/* On news of a push: asks for a quicker round, which leaves out the remote's copy of the trail. */
void fetcher_hurry(struct fetcher *fetcher);
/* Asks for a round that fetches every branch. Unless another asks for it, it is not acted on. */
void fetcher_fetch_all(struct fetcher *fetcher, fetch_done *done, void *context);
