/*
 * btrfs subvolumes: directories of which a snapshot takes the same short time whatever they hold,
 * and shares all data with the original until one of the two is written to.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Makes an empty one. Its files are overwritten in place, unless a snapshot shares their data. */
int subvolume_create(const char *path, struct error *err);
/* Makes a writable snapshot, which has all writes that have returned, and is durable. */
int subvolume_snapshot(const char *from, const char *to, struct error *err);
bool subvolume_is_at(const char *path);
int subvolume_id(const char *path, uint64_t *id, struct error *err);
/* False once the kernel has freed the data of a deleted one. `path` is any of the file system. */
bool subvolume_id_exists(const char *path, uint64_t id);

/* Succeeds if no subvolume is there. The kernel frees its data later. */
int subvolume_delete(const char *path, struct error *err);
/* The same, but it waits some seconds until the room can be used again. */
int subvolume_delete_and_wait(const char *path, struct error *err);

/* Commits all changes of the file system, and has the kernel begin to free what was deleted. */
int btrfs_commit(const char *path, struct error *err);
/* Switches copy-on-write off for an empty file, or for new files in a directory. Sets errno. */
int btrfs_overwrite_in_place(int file);
