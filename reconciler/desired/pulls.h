/* Where the list of open pull requests comes from, and their commits. */
#pragma once

#include "desired/state.h"
#include "model/pull.h"

/* With no forge: each branch below preview/ that the main branch does not hold. */
int pulls_from_branches(const struct tracker *tracker, struct pulls *open, struct error *err);

/* The arguments of the request "pulls" to the forge. */
json_t *pulls_list_arguments(const struct tracker *tracker);
/* Whether the mirror has it. A forge can list a head some time before it serves it. */
bool pulls_have_head(const struct tracker *tracker, const struct pull *pull);
/* Has a fetch bring that head. */
void pulls_add_to_fetch(const struct pull *pull, struct process *fetch);
/* Drops the refs of those that are no longer open. */
int pulls_prune(const struct tracker *tracker, const struct pulls *open, struct error *err);
