/* Keeps the mirror of one of the host's `repos` current. desired/repos.h says when it fetches. */
#pragma once

#include "desired/context.h"
#include "desired/local_watch.h"
#include "loop/alarm.h"

struct repo_fetcher_events {
	void (*due)(void *context); /* it wants to fetch */
	/* A fetch has ended, or has become slow. `moved` says that a ref may have changed. */
	void (*progressed)(bool moved, void *context);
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

	/* The rest is only for repo_fetcher.c. */
	const struct tracker_context *context;
	struct repo_fetcher_events events;
	uint64_t serving;
	bool prepared; /* the mirror exists, and no killed git has left a lock in it */
	unsigned changes;
	struct subprocess *git, *packing;
	struct alarm poll, patience;
	struct local_watch watch;
};

/* `repo` is an entry of the setup's `repos`. The new fetcher needs its first fetch. */
struct repo_fetcher *repo_fetcher_new(const struct tracker_context *context,
				      const struct entry *repo,
				      const struct repo_fetcher_events *events);
void repo_fetcher_free(struct repo_fetcher *fetcher);

/* Raises its need. A fetch that is under way does not count, since it may have begun too early. */
void repo_fetcher_ask(struct repo_fetcher *fetcher, enum fetch_need need);
/* It must not be fetching. */
void repo_fetcher_start(struct repo_fetcher *fetcher, uint64_t ticket);
