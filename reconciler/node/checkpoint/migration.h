/* Moving a stack's disk from plain files into the pool, with its checkpoints. */
#pragma once

#include "node/storage/storage_kind.h"

/*
 * Removes what an earlier attempt has left, and fails if the pool lacks room for the open disk. The
 * stack may be running.
 */
int migration_prepare(const struct disk *disk, struct error *err);
/*
 * Copies the open disk, switches to the copy in one step, and only then deletes the original. So a
 * failure or a crash loses nothing. Nothing of the stack may run.
 */
int migration_run(const struct disk *disk, struct error *err);
