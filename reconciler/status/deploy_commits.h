/* Which commits a deploy is about. */
#pragma once

#include "git/repo.h"
#include "model/desired.h"

/* One commit of one of the host's `repos`, as the main branch's stacks use it. */
struct commit_use {
	struct strings stacks; /* sorted */
	struct strings refs;   /* by which they come to it */
};

/* Fills a map of commit -> struct commit_use. Submodules do not count. */
void commit_uses_list(const struct desired *main, const char *repo, struct map *uses);
void commit_uses_release(struct map *uses);

/* The commit of the first source that the release takes from that repo, or NULL. */
const char *commit_used_by(const struct release *release, const char *repo);

/*
 * Adds the latest of the commits between the two. Nothing is added unless the first parents lead
 * from `commit` to `previous`, as they do not after a rewrite.
 */
void commits_list_skipped(struct repo *repo, const char *previous, const char *commit,
			  struct strings *skipped);
