/* Noticing that the files of a running stack have become unusable. */
#pragma once

#include "model/record.h"

/*
 * A sentence that says what is wrong, for the caller to free; or NULL. `data_dir` must lead to the
 * data directory as the manager sees it, with the stacks' mounts. The reconciler calls this on its
 * loop, so it is cheap and does not block.
 */
char *storage_fault(const char *data_dir, const struct record *record);
