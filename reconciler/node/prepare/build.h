/* Getting the results of a release's builds: from the cache, or by running them. */
#pragma once

#include "node/prepare/work.h"

/*
 * Returns once storage_prepare() has what it needs. Of a stack that runs it stops and
 * changes nothing, apart from its expiry and from caps that the release raises.
 */
int build_all(struct work *work, struct error *err);
