/* Merges a pull request, by a method that the repository allows, and finds such a merge. */
#pragma once

#include "forge/client/forge.h"

/* The operation `merge`. */
int merge_pull(struct forge *forge, unsigned number, const struct new_pull *pull, bool *keeps_head,
	       struct error *err);
/* The operation `find_merge`. */
int merge_find(struct forge *forge, unsigned number, const struct strings *branches, char **commit,
	       struct error *err);
