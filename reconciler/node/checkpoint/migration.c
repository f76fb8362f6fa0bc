#include "node/checkpoint/migration.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/filesystem/space.h"
#include "node/filesystem/subvolume.h"
#include "node/filesystem/tree_copy.h"
#include "node/storage/clone.h"
#include "node/storage/pool.h"
#include "node/storage/pool_disk.h"
#include "node/storage/saved.h"

/* What an attempt that was cut short has copied would take the room of the next. */
static int drop_earlier_attempt(const struct disk *disk, struct error *err)
{
	owned(char) directory = pool_disk_directory(disk->data_dir, disk->incarnation);
	owned(char) subvolume = text_format("%s/" STACK_DISK, directory);

	if (subvolume_delete_and_wait(subvolume, err) < 0)
		return -1;
	return pool_disk_erase(disk->data_dir, disk->incarnation, err);
}

int migration_prepare(const struct disk *disk, struct error *err)
{
	owned(char) files = text_format("%s/" STACK_DISK, disk->home);
	struct pool_space pool;
	struct space used;

	if (pool_mount(disk->data_dir, err) < 0 || drop_earlier_attempt(disk, err) < 0 ||
	    space_measure_paths(files, NULL, &used, err) < 0)
		return -1;
	if (!pool_measure(disk->data_dir, &pool))
		return error_set(err, FAULT_TRANSIENT, "the pool is not open");

	int64_t room = MAX(pool.free - (disk->temporary ? pool.headroom : 0), 0);

	if (used.bytes <= room)
		return 0;
	return error_set(err, FAULT_INPUT,
			 "the stack holds %.1fM, and the pool has room for %.1fM; raise "
			 "'storage.pool' in the host's file",
			 megabytes(used.bytes), megabytes(room));
}

/* Copies the entry `disk` of one directory to a subvolume of that name in another. */
static int copy_disk(const struct disk *disk, const char *from, const char *to, struct error *err)
{
	owned(char) files = text_format("%s/" STACK_DISK, from);
	owned(char) subvolume = text_format("%s/" STACK_DISK, to);
	scoped(strings) entries = { 0 };

	if (directory_list(files, &entries, err) < 0)
		return -1;
	strings_remove(&entries, STACK_CHECKPOINTS);
	strings_remove(&entries, "lost+found");
	if (directory_make(to, 0700, err) < 0 ||
	    pool_disk_make_subvolume(disk, subvolume, err) < 0 ||
	    pool_disk_charge(disk, subvolume, err) < 0)
		return -1;
	return tree_copy(files, subvolume,
			 &(struct tree_copy_options){ .only = &entries, .exact = true }, err);
}

static int copy_checkpoints(const struct disk *disk, const char *directory, struct error *err)
{
	owned(char) all = text_format("%s/%s", disk->home, disk->storage->checkpoints);
	scoped(strings) ids = { 0 };

	if (directory_list(all, &ids, err) < 0)
		return -1;
	list_each (id, &ids) {
		owned(char) from = text_format("%s/%s", all, *id);
		owned(char) to = text_format("%s/" STACK_CHECKPOINTS "/%s", directory, *id);

		if (copy_disk(disk, from, to, err) < 0 || saved_complete(from, to, err) < 0)
			return -1;
	}
	return 0;
}

/* A child stays an overlay, so that it goes on sharing its parent's snapshot. */
static int copy_all(const struct disk *disk, struct error *err)
{
	owned(char) directory = pool_disk_directory(disk->data_dir, disk->incarnation);
	struct disk uncapped = *disk;

	/* An earlier attempt may have set the cap, which must not stop the copy. */
	uncapped.cap = 0;
	if (clone_close(disk->home, err) < 0 || pool_disk_lend_reserve(&uncapped, false, err) < 0 ||
	    copy_disk(disk, disk->home, directory, err) < 0 ||
	    copy_checkpoints(disk, directory, err) < 0 || btrfs_commit(directory, err) < 0)
		return -1;
	failpoint("migration.copied");
	return 0;
}

int migration_run(const struct disk *disk, struct error *err)
{
	scoped(error) ignored = { 0 };

	if (copy_all(disk, err) < 0) {
		pool_disk_erase(disk->data_dir, disk->incarnation, &ignored);
		return -1;
	}
	return pool_disk_adopt(disk, err);
}
