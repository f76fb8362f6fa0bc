/*
 * A promotion is the move of a source in one of the host's `repos` to another ref or commit. A
 * stack of a plan has its promotions as `sources`:
 *
 *   [{repo, from: {ref, commit}, to: {ref, commit}, history}]
 *
 * A commit is null if it is not known, as away from a host. `history` is null until a reader has
 * walked the commits in between, and then either {failure: TEXT} or
 *
 *   {direction: forward|back|sideways, adds: COMMITS, drops: COMMITS}
 *
 * where COMMITS is {commits: [{id, subject, author}], more: NUMBER}, newest first.
 */
#pragma once

#include "model/release.h"

enum {
	PROMOTION_COMMITS_MAX = 20, /* listed in each direction */
	PROMOTION_RANGES_MAX = 100, /* different ones that are walked for one plan */
};

/* The promotions from one release of a stack to another. Either may be NULL. */
json_t *promotions_between(const struct release *from, const struct release *to);

/* What has to be walked for a plan's stacks, as {KEY: {repo, from, to}}. */
json_t *promotions_list_ranges(const json_t *stacks);
/* Gives them their histories from {KEY: HISTORY}, or else all the same failure, unless NULL. */
void promotions_set_histories(const json_t *stacks, const json_t *histories, const char *failure);

/*
 * Adds lines that describe the promotions of one stack. Each is a single line that starts with
 * Paddock's own text, whatever the JSON holds.
 */
void promotions_describe(const json_t *stack, struct strings *lines);
