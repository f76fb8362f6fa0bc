/* Makes previews of the stacks that a pull request changes, within what the main branch allows. */
#pragma once

#include "model/proposal.h"
#include "source/change.h"
#include "source/proposal_query.h"
#include "source/pull_sources.h"
#include "spec/stack/bounds.h"

struct previewer {
	struct repo *repo;
	const struct proposal_query *query;
	struct map records;	   /* name -> struct record, of this pull request's previews */
	struct proposal *proposal; /* receives previews, cuts, notes and `partial` */
};

void previewer_release(struct previewer *previewer);
/*
 * False if a stack has proposed the pull request, and the parent (NULL for the host) lacks
 * `children.propose`. Otherwise a stack could get any other's data by proposing a change to it.
 */
bool previewer_may_use_parent(const struct previewer *previewer, const struct stack *parent);
void previewer_report_cuts(const struct previewer *previewer, const char *stack,
			   const struct cuts *cuts);

/*
 * Adds the previews of each change, or a note that says why it has none. If together they would
 * pass a limit on size, it adds none of them, and adds that problem to `too_large`.
 */
int previews_add(const struct previewer *previewer, const struct changes *changes,
		 struct problems *too_large, struct error *err);
/*
 * For a pull request on one of the host's `repos`: adds the preview of a stack of the main branch
 * that has `children`, or a note that says why it has none.
 */
int previews_add_of_parent(const struct previewer *previewer, const struct release *parent,
			   struct pull_sources *sources, struct error *err);
/* Adds the note for a pull request that changes a stack, but may not run. */
void previews_note_unapproved(const struct previewer *previewer);
