/* What a branch changes, and what merging it would give. Nothing here writes to a repository. */
#pragma once

#include "git/repo.h"

/*
 * Whether two commits differ in any of the directories, which are the keys ("." is the top).
 * It reads only trees that differ and lead to one of them.
 */
int repo_differs_in(struct repo *repo, const char *before, const char *after,
		    const struct pairs *directories, bool *answer, struct error *err);

/* A merge commit that exists only in memory. */
struct merge {
	struct repo *repo; /* all of the repository, and the merge besides */
	char *commit;	   /* NULL on a conflict */
};

/*
 * Merges two commits of the reconciler's own repository; the result has the author of `theirs`.
 * If that has more than SOURCE_ENTRIES_MAX entries, it is FAULT_INPUT.
 */
int repo_merge(struct repo *repo, const char *ours, const char *theirs, struct merge *merge,
	       struct error *err);
void merge_release(struct merge *merge);
