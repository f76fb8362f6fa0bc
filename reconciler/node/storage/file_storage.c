#include "node/storage/file_storage.h"

#include <sys/statvfs.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "model/storage.h"
#include "node/filesystem/mounts.h"
#include "node/filesystem/space.h"
#include "node/filesystem/tree_copy.h"
#include "node/storage/clone.h"
#include "node/storage/file_disk.h"
#include "node/storage/saved.h"

/* The name that a staged disk gets once the stack's own files are out of the way. */
#define INCOMING "incoming"

static int mount_disk(const struct disk *disk, struct error *err)
{
	return file_disk_mount(disk->home, err);
}

static int open_disk(const struct disk *disk, struct error *err)
{
	return file_disk_open(disk->home, disk->cap, err);
}

static int repair(const struct disk *disk, struct error *err)
{
	return file_disk_repair(disk->home, err);
}

static int apply_cap(const struct disk *disk, bool *differs, struct error *err)
{
	return file_disk_check(disk->home, disk->cap, differs, err);
}

/* ext4 itself holds blocks back for root. */
static int lend_reserve(const struct disk *disk UNUSED, bool lent UNUSED, struct error *err UNUSED)
{
	return 0;
}

static int64_t used(const struct disk *disk)
{
	owned(char) path = text_format("%s/" STACK_DISK, disk->home);
	struct statvfs system;

	if (!mount_is_at(path) || statvfs(path, &system) < 0)
		return -1;
	return (int64_t)((system.f_blocks - system.f_bfree) * system.f_frsize);
}

static int share_state(const struct disk *disk, struct shared_state *shared, struct error *err)
{
	owned(char) state = text_format("%s/" STACK_STATE, disk->home);
	const struct tree_copy_options options = { .only = shared->only,
						   .owner = disk->owner,
						   .pause = shared->pause,
						   .partial = &shared->partial };

	if (directory_make(shared->path, 0700, err) < 0)
		return -1;
	return tree_copy(state, shared->path, &options, err);
}

/* A copy that ran out of room would first take that room from the running stack. */
static int require_room(const struct disk *disk, const char *from, const struct strings *parts,
			const char *to, bool on_disk, struct error *err)
{
	struct space needed, room;

	if (space_is_shared_by_copies(from) && space_is_shared_by_copies(to))
		return 0;
	if (space_measure_paths(from, parts, &needed, err) < 0)
		return -1;
	/* A volume is sparse, so what is written in it needs room on the host too. */
	if (space_require_on_host(disk->home, needed.bytes, err) < 0)
		return -1;
	if (!on_disk || !disk->cap)
		return 0;
	if (space_find_free(to, false, &room, err) < 0)
		return -1;
	if (needed.bytes <= room.bytes && needed.files <= room.files)
		return 0;
	return error_set(
		err, FAULT_INPUT,
		"a copy takes %.1fM in %lld files, and the stack's disk cap leaves room for "
		"%.1fM in %lld; delete files or checkpoints, or raise 'capacity.disk'",
		megabytes(needed.bytes), (long long)needed.files, megabytes(room.bytes),
		(long long)room.files);
}

/* The copy skips mount points, so of an overlay it has the upper layer alone. */
static int save(const struct disk *disk, const struct disk_copy *copy, struct error *err)
{
	owned(char) from = text_format("%s/" STACK_DISK, disk->home);
	owned(char) to = text_format("%s/" STACK_DISK, copy->directory);
	const struct tree_copy_options options = { .only = copy->parts,
						   .exact = true,
						   .pause = copy->pause };

	if (directory_make(to, 0700, err) < 0 ||
	    require_room(disk, from, copy->parts, to, copy->is_checkpoint, err) < 0)
		return -1;
	return tree_copy(from, to, &options, err);
}

static int stage(const struct disk *disk, const char *from, const char *staged, struct error *err)
{
	scoped(strings) parts = { 0 };
	const struct tree_copy_options options = { .only = &parts,
						   .owner = disk->owner,
						   .exact = true };

	/* An empty disk is not made at all, so that a reset needs no room on a full one. */
	if (!from)
		return 0;
	saved_list_parts(&parts);
	if (directory_make(staged, 0700, err) < 0 ||
	    require_room(disk, from, &parts, staged, true, err) < 0)
		return -1;
	return tree_copy(from, staged, &options, err);
}

/* delete_own() leaves them where they are. */
static int keep_sources(const struct disk *disk UNUSED, const char *staged UNUSED,
			struct error *err UNUSED)
{
	return 0;
}

static int move_entries(const char *from, const char *to, const struct strings *names,
			struct error *err)
{
	list_each (name, names) {
		owned(char) old = text_format("%s/%s", from, *name);
		owned(char) new = text_format("%s/%s", to, *name);

		if (rename(old, new) < 0 && errno != ENOENT)
			return error_errno(err, "cannot move '%s'", old);
	}
	return directory_sync(to, err) < 0 ? -1 : directory_sync(from, err);
}

static int delete_own(const char *live, const struct strings *names, bool keeps_sources,
		      struct error *err)
{
	list_each (name, names) {
		owned(char) path = text_format("%s/%s", live, *name);

		if (!(keeps_sources && text_equal(*name, path_name(STACK_SOURCES))) &&
		    tree_remove(path, err) < 0)
			return -1;
	}
	return directory_sync(live, err);
}

static int clear_the_way(const char *live, const char *staged, const char *replaced,
			 struct error *err)
{
	scoped(strings) names = { 0 };

	saved_list_parts(&names);
	strings_add_many(&names, path_name(STACK_TMP), path_name(STACK_WORK));
	if (!replaced)
		return delete_own(live, &names, !file_exists(staged), err);
	if (directory_make(replaced, 0700, err) < 0)
		return -1;
	return move_entries(live, replaced, &names, err);
}

/* The disk itself may be a volume, which has the checkpoints too. So its entries are moved. */
static int swap(const struct disk *disk, const char *staged, const char *replaced,
		struct error *err)
{
	owned(char) live = text_format("%s/" STACK_DISK, disk->home);
	owned(char) beside = path_parent(staged);
	owned(char) incoming = text_format("%s/" INCOMING, beside);
	scoped(strings) names = { 0 };

	if (!file_exists(incoming) &&
	    (clone_close(disk->home, err) < 0 || clear_the_way(live, staged, replaced, err) < 0 ||
	     (file_exists(staged) && file_move(staged, incoming, err) < 0)))
		return -1;
	failpoint("replacement.moved-out");
	if (directory_list(incoming, &names, err) < 0)
		return -1;
	return names.count > 0 ? move_entries(incoming, live, &names, err) : 0;
}

const struct storage_kind file_storage = {
	.name = STORAGE_NAME_FILES,
	.checkpoints = STACK_DISK "/" STACK_CHECKPOINTS,
	.copies = LAYOUT_COPIES,
	.mount = mount_disk,
	.open = open_disk,
	.claim = open_disk,
	.repair = repair,
	.apply_cap = apply_cap,
	.lend_reserve = lend_reserve,
	.used = used,
	.share_state = share_state,
	.save = save,
	.stage = stage,
	.keep_sources = keep_sources,
	.swap = swap,
};
