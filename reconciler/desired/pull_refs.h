/* The refs of a mirror that hold pull requests: preview/ branches, and the heads from a forge. */
#pragma once

#include "base/process.h"
#include "desired/context.h"
#include "git/repo.h"
#include "model/pull.h"

/* Adds each branch below preview/, merged or not, as a pull request that has no actor yet. */
int pull_refs_list_branches(struct repo *repo, struct pulls *branches, struct error *err);
/* The same in the mirror of one of the host's `repos`. */
int pull_refs_list_repo_branches(struct repo *mirror, struct pulls *branches, struct error *err);

/* Whether the mirror of its repository has the pull request's head. */
bool pull_refs_have_head(const struct tracker_context *context, const struct pull *pull);
/* Whether a fetch that wrote this to its standard error has changed any ref but those of heads. */
bool pull_refs_others_moved(const char *stderr_text);
/* Makes a fetch bring the head of a forge's pull request too. */
void pull_refs_add_to_fetch(const struct pull *pull, struct process *fetch);
/* Deletes the refs of a forge's pull requests that are not among the open ones. */
int pull_refs_prune(struct repo *repo, const struct pulls *open, struct error *err);
