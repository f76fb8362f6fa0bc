/*
 * How the deploys of the main branch's latest commits have gone. A commit is deployed once every
 * stack has reached what that commit declares. What befalls a stack after that is not its doing.
 *
 * The same goes for the commits of one of the host's `repos`, each with the stacks that use it.
 */
#pragma once

#include "forge/deploy_status.h"
#include "status/status.h"

struct deploy {
	char *commit;
	/* The commits before it that came with the same fetch, and so share its outcome. */
	struct strings skipped;
	struct deploy_status status;
	bool reported; /* the forge has that status, on all of those commits */
	int64_t began;

	struct pairs
		awaited;    /* stack -> the goal that it has yet to reach; see deploy_progress() */
	char *overtaken_by; /* the later commit that has replaced one of those goals, or NULL */

	/* Only for a commit of one of the `repos`. */
	struct strings stacks; /* those that use it now */
	struct strings refs;   /* by which they do, or last did */
};

struct deploy_list {
	struct deploy *items;
	size_t count;
};

/* `repo` is one of the host's `repos`, or NULL for the main one. The arguments must outlive it. */
struct deploys *deploys_new(struct loop *loop, const struct status_sources *sources,
			    const char *repo);
void deploys_free(struct deploys *deploys);
/* Call it in each pass, after the scheduler. It looks only at the stacks that are awaited. */
void deploys_pass(struct deploys *deploys);
/* Brings the descriptions of the pending ones up to date, which is too dear for each pass. */
void deploys_describe(struct deploys *deploys);

/* Oldest first. They are valid until the next pass. */
const struct deploy_list *deploys_all(const struct deploys *deploys);
/* The deploy that brought a commit to this host, or NULL if none has yet. */
const struct deploy *deploys_find(const struct deploys *deploys, const char *commit);
/* The main branch is at its commit or, for a repo, has a stack that uses that commit. */
bool deploys_is_current(const struct deploys *deploys, const struct deploy *deploy);
/* Its status will not change again. A current one's failure can, by a retry. */
bool deploys_is_final(const struct deploys *deploys, const struct deploy *deploy);
void deploys_set_reported(struct deploys *deploys, const struct deploy *deploy);
