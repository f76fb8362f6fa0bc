/* Walks the commits that the promotions of a plan bring or drop: see model/promotion.h. */
#pragma once

#include "base/json.h"
#include "git/repo.h"

/*
 * {KEY: {repo, from, to}} -> {KEY: HISTORY}
 * A range that cannot be walked gets a history with a `failure`.
 */
int reader_walk_ranges(const json_t *arguments, json_t **result, struct error *err);

/* The same for the stacks of a plan that was made in the reader. */
void ranges_add_to_plan(struct repo *repo, const json_t *stacks);
