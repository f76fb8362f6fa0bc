/*
 * Keeps the mirror of one of the host's `repos` current. desired/repos.h says when it fetches.
 *
 * A fetch asks the forge for the open pull requests or for a token, if it needs either. Then git
 * brings the branches and the tags, and after those the heads that the mirror lacks. So no pull
 * request is newer than its base, and no fork can hold up a deploy.
 */
#pragma once

#include "desired/context.h"
#include "desired/local_watch.h"
#include "desired/repo_pulls.h"
#include "loop/alarm.h"

struct repo_fetcher_events {
	void (*due)(void *context);   /* it wants to fetch */
	void (*moved)(void *context); /* a branch or a tag may have changed */
	/* Gives the whole list of its open pull requests. */
	void (*listed)(const char *repo, const struct pulls *open, void *context);
	void (*progressed)(void *context); /* a fetch has ended, or has become slow */
	void *context;
};

enum fetch_need {
	NEED_NONE,
	NEED_ROUTINE, /* a poll, or a caller who wants all repositories fetched */
	NEED_URGENT,  /* there is reason to think that this one has changed */
};

struct repo_fetcher {
	const char *name;
	struct remote *remote;
	enum fetch_need need;
	int64_t started_ms;   /* of the fetch under way; 0 if there is none */
	bool slow;	      /* nobody waits for that fetch any longer */
	struct error failure; /* of the last fetch, or that this one is slow */
	int64_t fetched_at;   /* the moment of its last success since the start, or 0 */
	uint64_t served;      /* the ticket that the last fetch to end was started with */
	struct repo_forge *forge;
	struct repo_pulls pulls;

	/* The rest is only for repo_fetcher.c. */
	const struct tracker_context *context;
	struct repo_fetcher_events events;
	uint64_t serving;
	bool prepared; /* the mirror exists, and no killed git has left a lock in it */
	unsigned changes;
	bool asked_forge;	      /* during this fetch */
	struct error sign_in_failure; /* of the last request for a token alone */
	size_t heads;		      /* how many of the lacking ones git is fetching */
	struct error head_failure;
	struct subprocess *git, *packing;
	struct alarm poll, patience, retry;
	struct local_watch watch;
};

/* The new fetcher needs its first fetch. */
struct repo_fetcher *repo_fetcher_new(const struct tracker_context *context,
				      const struct repo_config *repo,
				      const struct repo_fetcher_events *events);
void repo_fetcher_free(struct repo_fetcher *fetcher);

/* Takes a new reading of the main branch, which says whose pull requests get previews. */
void repo_fetcher_follow(struct repo_fetcher *fetcher, const struct desired *main);
/* Raises its need. A fetch that is under way does not count, since it may have begun too early. */
void repo_fetcher_ask(struct repo_fetcher *fetcher, enum fetch_need need);
/* It must not be fetching. */
void repo_fetcher_start(struct repo_fetcher *fetcher, uint64_t ticket);
