/* From a changed stack to its previews, under what the main branch allows. */
#pragma once

#include "model/proposal.h"
#include "source/change.h"
#include "source/proposal_query.h"

struct previewer {
	struct repo *repo;
	const struct proposal_query *query;
	struct map records;	   /* name -> struct record, of this pull request's previews */
	struct proposal *proposal; /* receives previews, cuts, notes and `partial` */
};

void previewer_release(struct previewer *previewer);

/* Adds the previews of one change, or a note that says why it has none. */
int preview_add(const struct previewer *previewer, const struct change *change, struct error *err);

/*
 * For a partial proposal: adds each running preview that it lacks, as it is but under today's
 * limits. Otherwise an invalid head would be a way to keep what has been withdrawn.
 */
void preview_retain(const struct previewer *previewer);
