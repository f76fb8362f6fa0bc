/*
 * Finds renames that show only in the branch's history. One fetch may bring several commits, and
 * the last may name a former name that never ran here, or may have dropped `renamed_from` again.
 */
#pragma once

#include "model/desired.h"
#include "source/commit_specs.h"

/*
 * Fills desired->renames for the new stacks, where an earlier name of one is that of a record with
 * data and no declaration. Where that name is declared again, or the renamed stack runs on data of
 * its own, it takes the stacks concerned out of `desired` and adds a problem. `query` is the one
 * that `desired` was read with.
 */
int renames_find(struct repo *repo, const struct source_query *query, struct desired *desired,
		 struct error *err);
