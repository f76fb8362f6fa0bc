/*
 * Fetches the host's `repos`: at intervals, when a local one changes, and when asked. Each has its
 * own git and its own timers, so one that is slow or gone delays no other, nor the main repository.
 */
#pragma once

#include "desired/repo_pulls.h"

struct repos_events {
	void (*moved)(void *context); /* a fetch may have changed a branch or a tag */
	/* Gives the whole list of one repo's open pull requests. A list that fails is not given. */
	void (*listed)(const char *repo, const struct pulls *open, void *context);
	void *context;
};

/* Starts the first fetches. */
struct repos *repos_new(const struct tracker_context *context, const struct repos_events *events);
/* No callback is called any more. */
void repos_free(struct repos *repos);

/* Asks for a fetch of each that starts no earlier than this call, and returns a ticket for that. */
uint64_t repos_request(struct repos *repos);
/* Each of those fetches has ended, well or not, or is too slow to wait for. */
bool repos_have_served(const struct repos *repos, uint64_t ticket);
/* On news of a push to one of them, or with NULL to any. An unknown name is ignored. */
void repos_hurry(struct repos *repos, const char *name);
/* On news of a push to OWNER/NAME. Returns whether that is one of them. */
bool repos_hurry_full_name(struct repos *repos, const char *full_name);

/* Takes each new reading of the main branch. Only the repos that a parent follows are listed. */
void repos_follow(struct repos *repos, const struct desired *main);
/* Each has tried to list the pull requests that this reading wants, or is too slow to wait for. */
bool repos_have_listed(const struct repos *repos);

/* Both take the name of one of them. */
struct repo_forge *repos_forge(const struct repos *repos, const char *name);
const struct strings *repos_bases(const struct repos *repos, const char *name);

/* [{name, url, fetched_at, error, hint}] */
json_t *repos_report(const struct repos *repos);
