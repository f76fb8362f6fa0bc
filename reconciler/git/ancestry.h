/* Which commits descend from which. */
#pragma once

#include "git/repo.h"

/* A commit counts as its own ancestor. */
int repo_is_ancestor(struct repo *repo, const char *ancestor, const char *commit, bool *answer,
		     struct error *err);

/*
 * Adds to `unmerged` those of the branches (name -> commit) that are not ancestors of `commit`.
 * It walks the history once, however many branches there are. Like `git branch --no-merged`, it
 * trusts commit dates to end the walk, so dates that run backwards can make it list a merged
 * branch. It never leaves out an unmerged one.
 */
int repo_list_unmerged(struct repo *repo, const struct pairs *branches, const char *commit,
		       struct pairs *unmerged, struct error *err);

/* Whether there is a merge among the last `count` commits of `tip`. */
int repo_has_merge(struct repo *repo, const char *tip, unsigned count, bool *answer,
		   struct error *err);

/* The best common ancestor, or NULL if the histories are unrelated. */
int repo_merge_base(struct repo *repo, const char *ours, const char *theirs, char **base,
		    struct error *err);

/*
 * Counts the commits along the first parents of `tip` that `other` (which may be NULL)
 * lacks, and tells whether it has any of its own. Unless it has, the cost is that count.
 */
int commit_count_ahead(struct repo *repo, const char *tip, const char *other, size_t *ahead,
		       bool *diverged, struct error *err);
