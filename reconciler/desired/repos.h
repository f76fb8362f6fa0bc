/*
 * Fetches the host's `repos`: at intervals, when a local one changes, and when asked. Each has its
 * own git and its own timers, so one that is slow or gone delays no other, nor the main repository.
 */
#pragma once

#include "desired/context.h"

/* Starts the first fetches. `moved` is called after each that may have changed a ref. */
struct repos *repos_new(const struct tracker_context *context, void (*moved)(void *context),
			void *moved_context);
/* No callback is called any more. */
void repos_free(struct repos *repos);

/* Asks for a fetch of each that starts no earlier than this call, and returns a ticket for that. */
uint64_t repos_request(struct repos *repos);
/* Each of those fetches has ended, well or not, or is too slow to wait for. */
bool repos_have_served(const struct repos *repos, uint64_t ticket);
/* On news of a push to one of them, or with NULL to any. An unknown name is ignored. */
void repos_hurry(struct repos *repos, const char *name);

/* [{name, url, fetched_at, error, hint}] */
json_t *repos_report(const struct repos *repos);
