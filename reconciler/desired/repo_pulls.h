/*
 * The open pull requests of one of the host's `repos`: those that its forge lists, or else its
 * preview/ branches. desired/repo_fetcher.h makes one list in each fetch, by calling the functions
 * of the second group in their order.
 */
#pragma once

#include "desired/repo_forge.h"
#include "model/desired.h"
#include "model/pull.h"

struct repo_pulls {
	const struct tracker_context *context;
	struct repo_forge *forge;
	/* The refs that stacks with `children` follow. Without any, nothing is listed. */
	struct strings bases;
	bool knows_bases;
	bool due; /* no fetch has ended that began with these bases */

	/* Of the fetch that is under way. */
	bool listing;	 /* it makes a list, which has not failed and is for the present bases */
	bool is_current; /* it began with the present bases */
	struct pulls open;
	struct pulls lacking; /* those whose heads are still to be fetched */
};

void repo_pulls_release(struct repo_pulls *pulls);
/* Takes the bases from a reading of the main branch. Returns whether they have changed. */
bool repo_pulls_follow(struct repo_pulls *pulls, const struct desired *main);

/* Returns the arguments of FORGE_LIST_PULLS, or NULL if the forge need not be asked. */
json_t *repo_pulls_begin(struct repo_pulls *pulls);
/* Takes the forge's answer to that, as a forge_done does. */
void repo_pulls_take_answer(struct repo_pulls *pulls, const json_t *answer, struct error *failure);
/* Call it once the branches are fetched. It completes `open`, and fills in `lacking`. */
void repo_pulls_read_mirror(struct repo_pulls *pulls);
/* Forgets the list. */
void repo_pulls_end(struct repo_pulls *pulls);
