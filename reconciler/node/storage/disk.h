/* Finds a stack's disk. storage_kind.h says what can be done with it. */
#pragma once

#include "model/record.h"
#include "node/storage/storage_kind.h"

/*
 * It borrows from the arguments, and does not block. `prefers_pool` chooses the kind of storage for
 * a stack that has no disk yet.
 */
struct disk disk_of(const char *data_dir, const struct record *record, bool prefers_pool);
void disk_release(struct disk *disk);

bool disk_is_in_pool(const struct disk *disk);
/* True if its data cannot be seen until it is mounted. */
bool disk_is_closed(const struct disk *disk);
/* Removes what is left of a lost volume or subvolume, so that a new disk can be made. */
void disk_forget_lost(const struct disk *disk);
