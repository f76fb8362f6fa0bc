/* Stores the tree of a run's merge, for a host that has no forge to merge for it. */
#pragma once

#include "base/json.h"

/* The handler of paddock-node: {data_dir, ours, theirs} -> {tree}. A conflict is an error. */
int merge_tree_handle(const json_t *arguments, json_t **result, struct error *err);
