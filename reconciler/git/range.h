/* The commits that one commit has and another lacks. */
#pragma once

#include "git/repo.h"

struct commit_range {
	struct commit_summary {
		char *id, *subject;
		char *author; /* the name, as the commit claims it */
	} * items;	      /* newest first */
	size_t count;
	size_t total; /* including those that are not listed */
};

/* Walks what `git log FROM..TO` does, and lists at most `max` of them. */
int commit_range_read(struct repo *repo, const char *from, const char *to, size_t max,
		      struct commit_range *range, struct error *err);
void commit_range_release(struct commit_range *range);
