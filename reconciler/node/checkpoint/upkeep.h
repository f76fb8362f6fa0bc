/* The work on storage that belongs to no stack. The reconciler has a worker do it. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, copies}, and removes the copies with those ids. If there is a pool, it also
 * renews the limit that keeps its headroom, and removes the quota groups of erased stacks.
 */
int upkeep_handle(const json_t *arguments, json_t **result, struct error *err);
