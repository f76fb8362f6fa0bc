/* Whether a maintainer has approved the head of a pull request. */
#pragma once

#include "forge/client/call.h"

/* What matters of a review: {user, state, commit, official}, with GitHub's states. */
json_t *approval_reduce_review(const json_t *review);

/*
 * Takes such reviews, oldest first. Gives the caller an object with each user's latest verdict,
 * if that approves this very commit or asks for changes.
 */
json_t *approval_current_reviews(const json_t *reviews, const char *head);

/*
 * Approved means that someone who may write approves, and nobody who may asks for
 * changes. `cached` and `cache` are those of a struct paging.
 */
int approval_check(struct forge *forge, const struct pull *pull, const json_t *cached,
		   json_t *cache, bool *approved, struct error *err);
