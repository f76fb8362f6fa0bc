/* What becomes of private sites when `front` is taken out of the host's file. */
#pragma once

#include "base/map.h"

/*
 * Warns of each stack that was private only by default, and that another web server would now serve
 * to anyone. One with `access: team` is unpublished instead; see spec/stack/front_cutters.h.
 * `sites` are those that the front had, and `records` the ledger's.
 */
void opened_stacks_warn(const struct map *sites, const struct map *records);
