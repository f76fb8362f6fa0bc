#include "node/storage/pool_storage.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "model/storage.h"
#include "node/filesystem/subvolume.h"
#include "node/filesystem/tree_copy.h"
#include "node/filesystem/tree_trim.h"
#include "node/storage/mount_point.h"
#include "node/storage/pool_disk.h"
#include "node/storage/saved.h"

/*
 * A snapshot first writes out all that the stack has in memory. So one is taken and dropped while
 * the stack still runs, which leaves little for the one that it waits for.
 */
static int snapshot_in_use(const char *live, const char *to, struct pause *pause, struct error *err)
{
	if (subvolume_snapshot(live, to, err) < 0 || subvolume_delete(to, err) < 0 ||
	    pause->begin(pause, err) < 0)
		return -1;
	failpoint("snapshot.frozen");
	if (subvolume_snapshot(live, to, err) < 0)
		return -1;
	failpoint("snapshot.captured");
	return pause->end(pause, err);
}

static int snapshot_disk(const struct disk *disk, const char *to, struct pause *pause,
			 struct error *err)
{
	owned(char) live = text_format("%s/" STACK_SUBVOLUME, disk->home);
	owned(char) above = path_parent(to);

	if (directory_make(above, 0700, err) < 0)
		return -1;
	return pause ? snapshot_in_use(live, to, pause, err) : subvolume_snapshot(live, to, err);
}

/* A child gets the whole subvolume, so whatever is not shared must go from it. */
static int share_state(const struct disk *disk, struct shared_state *shared, struct error *err)
{
	owned(char) name = text_format(STACK_POOL_LINK "/" STACK_SNAPSHOTS "/%s/" STACK_DISK,
				       shared->id);
	owned(char) subvolume = text_format("%s/%s", disk->home, name);
	owned(char) state = text_format("%s/%s", subvolume, path_name(STACK_STATE));
	/* The link is in a directory of STACK_SNAPSHOTS. */
	owned(char) target = text_format("../../%s/%s", name, path_name(STACK_STATE));
	scoped(strings) kept = { 0 };
	bool trimmed = false;

	strings_add_many(&kept, path_name(STACK_STATE), POOL_DISK_OWNER);
	if (snapshot_disk(disk, subvolume, shared->pause, err) < 0 ||
	    tree_trim(subvolume, &kept, &trimmed, err) < 0 ||
	    (shared->only && tree_trim(state, shared->only, &shared->partial, err) < 0) ||
	    btrfs_commit(subvolume, err) < 0)
		return -1;
	return file_link(shared->path, target, err);
}

/* A checkpoint needs no quota: the data that it holds still counts for the disk that wrote it. */
static int save(const struct disk *disk, const struct disk_copy *copy, struct error *err)
{
	owned(char) to = text_format("%s/" STACK_DISK, copy->directory);

	if (snapshot_disk(disk, to, copy->pause, err) < 0)
		return -1;
	if (copy->is_checkpoint)
		return 0;
	return pool_disk_write_note(to, POOL_DISK_INHERITED, MAX(pool_disk_used(disk), 0), err);
}

/* The cap applies from the next start, since this must work for a stack whose disk is full. */
static int stage_snapshot(const char *from, const char *staged, struct error *err)
{
	owned(char) tmp = text_format("%s/%s", staged, path_name(STACK_TMP));
	owned(char) work = text_format("%s/%s", staged, path_name(STACK_WORK));

	if (subvolume_snapshot(from, staged, err) < 0 || tree_remove(tmp, err) < 0)
		return -1;
	return tree_remove(work, err);
}

/*
 * No file becomes a reflink, whose data would not count against the cap: btrfs makes none between
 * a file that is overwritten in place and one that is not.
 */
static int stage_copy(const struct disk *disk, const char *from, const char *staged,
		      struct error *err)
{
	scoped(strings) parts = { 0 };
	const struct tree_copy_options options = { .only = &parts,
						   .owner = disk->owner,
						   .exact = true };

	saved_list_parts(&parts);
	if (pool_disk_make_subvolume(disk, staged, err) < 0)
		return -1;
	if (!from)
		return 0;
	if (pool_disk_charge(disk, staged, err) < 0 || pool_disk_lend_reserve(disk, false, err) < 0)
		return -1;
	return tree_copy(from, staged, &options, err);
}

static int stage(const struct disk *disk, const char *from, const char *staged, struct error *err)
{
	owned(char) above = path_parent(staged);

	if (directory_make(above, 0700, err) < 0)
		return -1;
	if (from && subvolume_is_at(from))
		return stage_snapshot(from, staged, err);
	return stage_copy(disk, from, staged, err);
}

/*
 * The copies are reflinks, so their data still counts for the disk that wrote it. For a fork that
 * is its origin's disk, so the fork goes on paying for what it has inherited.
 */
static int keep_sources(const struct disk *disk, const char *staged, struct error *err)
{
	owned(char) live = text_format("%s/" STACK_SUBVOLUME, disk->home);
	owned(char) from = text_format("%s/%s", live, path_name(STACK_SOURCES));
	owned(char) to = text_format("%s/%s", staged, path_name(STACK_SOURCES));
	int64_t stored = 0, inherited = 0;

	if (pool_disk_read_note(live, POOL_DISK_INHERITED, &inherited, err) < 0 ||
	    pool_disk_write_note(staged, POOL_DISK_INHERITED, inherited, err) < 0)
		return -1;
	if (!file_exists(from))
		return 0;
	if (pool_disk_read_note(staged, POOL_DISK_OWNER, &stored, err) < 0 ||
	    directory_make(to, 0700, err) < 0)
		return -1;
	return tree_copy(from, to,
			 &(struct tree_copy_options){ .owner = (uid_t)stored, .exact = true }, err);
}

static int swap(const struct disk *disk, const char *staged, const char *replaced,
		struct error *err)
{
	owned(char) live = text_format("%s/" STACK_SUBVOLUME, disk->home);

	if (file_exists(staged)) {
		if (mount_point_close(disk->home, err) < 0 ||
		    (replaced && file_exists(live) && file_move(live, replaced, err) < 0) ||
		    (!replaced && subvolume_delete_and_wait(live, err) < 0))
			return -1;
		failpoint("replacement.moved-out");
		if (file_move(staged, live, err) < 0)
			return -1;
	}
	return pool_disk_mount(disk, err);
}

const struct storage_kind pool_storage = {
	.name = STORAGE_NAME_POOL,
	.checkpoints = STACK_POOL_LINK "/" STACK_CHECKPOINTS,
	.copies = LAYOUT_POOL "/" LAYOUT_COPIES,
	.mount = pool_disk_mount,
	.open = pool_disk_open,
	.claim = pool_disk_claim,
	.repair = pool_disk_repair,
	.apply_cap = pool_disk_apply_cap,
	.lend_reserve = pool_disk_lend_reserve,
	.used = pool_disk_used,
	.share_state = share_state,
	.save = save,
	.stage = stage,
	.keep_sources = keep_sources,
	.swap = swap,
};
