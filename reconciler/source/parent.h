/*
 * Applies the main branch's rules to a stack that is declared in a pull request or a request.
 * Such a stack keeps the definition of its parent that it began with, under today's limits.
 */
#pragma once

#include "source/source.h"
#include "spec/stack/bounds.h"

/*
 * The parent as the query's commit declares it, or NULL. It is taken as written, before any
 * limit, so that it comes out the same for as long as the child lives. `now` is the parent
 * on the main branch today.
 */
int parent_read(struct repo *repo, const struct source_query *query, const struct release *now,
		struct stack **out, struct error *err);

/* What a parent allows its children; NULL stands for the host. */
const struct children *parent_allowance(const struct config *config, const struct stack *parent);
/* Cuts the draft down to that, and fills in the terms that follow from it. */
void parent_apply_bounds(const struct config *config, const struct stack *parent,
			 struct stack *draft, struct terms *terms, struct cuts *cuts);
