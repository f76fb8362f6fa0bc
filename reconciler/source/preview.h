/* Makes previews of the stacks that a pull request changes, within what the main branch allows. */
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

/*
 * Adds the previews of each change, or a note that says why it has none. If together they would
 * pass a limit on size, it adds none of them, and adds that problem to `too_large`.
 */
int previews_add(const struct previewer *previewer, const struct changes *changes,
		 struct problems *too_large, struct error *err);

/*
 * For a partial proposal: adds each running preview that it lacks, as it is but under today's
 * limits. Otherwise an invalid head would be a way to keep what has been withdrawn.
 */
void preview_retain(const struct previewer *previewer);
