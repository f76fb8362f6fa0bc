/* Keeps the previews of a pull request that cannot be made anew. */
#pragma once

#include "source/preview.h"

/*
 * For a partial proposal: adds each running preview that it lacks, as it is but under today's
 * limits. Otherwise an invalid head would be a way to keep what has been withdrawn.
 */
void preview_retain(const struct previewer *previewer);
