/*
 * A disk in the pool. The incarnation has a directory there, to which STACK_POOL_LINK leads:
 *
 *	disk			the subvolume that is mounted on the incarnation's `disk`
 *	checkpoints/ID/disk	snapshots of it
 *	snapshots/ID/disk	the same for children, cut down to the shared state
 *
 * Each subvolume that has been the disk is in one quota group, whose limit is the stack's cap and
 * whose number is the incarnation's. Two files of root's at the top of a subvolume describe it, and
 * its snapshots inherit them.
 */
#pragma once

#include "node/storage/storage_kind.h"

/*
 * The user that the files are stored under. A clone's are stored as they were in its origin, and
 * its mount maps them to its own user.
 */
#define POOL_DISK_OWNER "owner"
/* In a fork: the bytes that its origin had used. Quotas miss them, but they count for its cap. */
#define POOL_DISK_INHERITED "inherited"

/* The incarnation's disk is in the pool. `home` is its directory. */
bool pool_disk_exists(const char *home);
/* True if its data cannot be seen at `disk` until it is mounted. */
bool pool_disk_is_closed(const char *home);

/* These are described in struct storage_kind. */
int pool_disk_mount(const struct disk *disk, struct error *err);
int pool_disk_open(const struct disk *disk, struct error *err);
int pool_disk_claim(const struct disk *disk, struct error *err);
int pool_disk_repair(const struct disk *disk, struct error *err);
int pool_disk_apply_cap(const struct disk *disk, bool *differs, struct error *err);
int pool_disk_lend_reserve(const struct disk *disk, bool lent, struct error *err);
int64_t pool_disk_used(const struct disk *disk);

/* The incarnation's directory in the pool, for the caller to free. */
char *pool_disk_directory(const char *data_dir, const char *incarnation);
/* Makes an empty subvolume for the stack's files. */
int pool_disk_make_subvolume(const struct disk *disk, const char *path, struct error *err);
/* From now on, what is written to the subvolume counts against the stack's cap. */
int pool_disk_charge(const struct disk *disk, const char *subvolume, struct error *err);
/* Read and write one of the two files. An absent one reads as 0. */
int pool_disk_read_note(const char *subvolume, const char *name, int64_t *value, struct error *err);
int pool_disk_write_note(const char *subvolume, const char *name, int64_t value, struct error *err);

/*
 * For a stack whose files have all been copied to its directory in the pool: makes that copy its
 * disk, and deletes the earlier one. If this is cut short, the next mount finishes it.
 */
int pool_disk_adopt(const struct disk *disk, struct error *err);
/* Deletes all that the incarnation has in the pool. Its disk must be closed. */
int pool_disk_erase(const char *data_dir, const char *incarnation, struct error *err);
/* Removes the quota groups of erased stacks, once no clone holds their data any more. */
int pool_disks_sweep(const char *data_dir, struct error *err);
