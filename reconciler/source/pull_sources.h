/* Which sources a pull request on one of the host's `repos` is for, and which it changes. */
#pragma once

#include "git/repo.h"
#include "model/pull.h"
#include "spec/stack/sources.h"

/* How the head relates to one ref of that repo. */
struct ref_comparison {
	char *tip;	  /* NULL if the ref is no branch */
	char *merge_base; /* NULL without a tip, or without a history in common */
};

/* Compares the head with each ref once, however many stacks follow that ref. */
struct pull_sources {
	struct repo *mirror;
	const struct pull *pull;
	struct map comparisons; /* ref -> struct ref_comparison */
};

void pull_sources_release(struct pull_sources *sources);

/*
 * Adds the stack's sources that the head changes. A forge's pull request is for the sources that
 * follow its base. A preview/ branch is for all that follow a branch of its repo.
 */
int pull_sources_list_changed(struct pull_sources *sources, const struct stack *stack,
			      struct sources *changed, struct error *err);
/* Whether the head would conflict with one of the branches that it has been compared with. */
int pull_sources_conflict(const struct pull_sources *sources, bool *answer, struct error *err);
