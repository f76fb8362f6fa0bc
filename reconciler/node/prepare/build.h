/* Getting the results of a release's builds: from the cache, or by running them. */
#pragma once

#include "node/prepare/work.h"

/*
 * Returns once every build that storage_prepare() needs is there. It stops nothing of a running
 * stack, and changes only its expiry and the caps that the release raises.
 */
int build_all(struct work *work, struct error *err);
