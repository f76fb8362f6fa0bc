/*
 * Finds which of some pull requests a commit has not merged. A host without a forge learns in this
 * way which of its preview/ branches are open. A reader walks the history, once for all of them,
 * and not again while the commit and the heads stay the same.
 */
#pragma once

#include "desired/context.h"
#include "model/pull.h"

/* Exactly one of `open` and `failure` is NULL. It may free the search. */
typedef void unmerged_done(const struct pulls *open, struct error *failure, void *context);

struct unmerged_search *unmerged_search_new(const struct tracker_context *context,
					    unmerged_done *done, void *done_context);
/* Takes NULL. */
void unmerged_search_free(struct unmerged_search *search);

/*
 * Takes the candidates, and replaces a search that is under way. One without an actor is given its
 * head's author. `done` is called at once if no reader is needed, and otherwise later.
 */
void unmerged_search_start(struct unmerged_search *search, const char *commit,
			   struct pulls *candidates);
bool unmerged_search_is_busy(const struct unmerged_search *search);
