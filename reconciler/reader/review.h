/* The request that reads one pull request: the reconciler's side of it, and the reader's. */
#pragma once

#include "model/proposal.h"
#include "model/pull.h"

/*
 * `main` is a baseline_summarize(), and `known` is explained in reader/releases.h. Of the records,
 * only those of this pull request's previews are sent.
 */
json_t *review_arguments(const struct pull *pull, json_t *main, const struct map *records,
			 json_t *known);

/*
 * -> {previews, partial, problems, cuts, notes, plan, failure, fails_again}
 * `plan` has the `stacks` of plan_between() for its merge, and is null on a conflict. A pull
 * request that cannot be read gives a `failure`, and the previews that run. `fails_again` says that
 * the same pull request would fail again.
 */
int reader_review(const json_t *arguments, json_t **result, struct error *err);

/* Fills all of a zeroed proposal but `merged`. See releases_decode() for the other two. */
int review_decode(const json_t *result, const struct map *known, struct proposal *proposal,
		  json_t **digests, struct error *err);
