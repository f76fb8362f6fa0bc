#include "node/prepare/first_files.h"

#include "base/text.h"
#include "model/layout.h"
#include "node/checkpoint/copies.h"
#include "node/checkpoint/replacement.h"
#include "node/sandbox/directory.h"
#include "node/storage/expected.h"
#include "node/storage/gateway_counts.h"
#include "node/storage/snapshot.h"
#include "node/storage/storage.h"

int first_files_stage_saved(const struct disk *disk, const char *saved, const char *id,
			    struct error *err)
{
	owned(char) files = text_format("%s/" STACK_DISK, saved);

	return replacement_stage(disk, &(struct replacement){ id, files, saved }, err);
}

static char *subvolume_for(const struct disk *disk, const struct clone *clone)
{
	return clone->snapshot && disk_is_in_pool(disk) ?
		       snapshot_subvolume(disk->data_dir, clone) :
		       NULL;
}

/* Without a subvolume to share, the files start empty, and clone_open() mounts an overlay. */
int first_files_stage_clone(const struct disk *disk, const struct clone *clone, const char *id,
			    struct error *err)
{
	owned(char) subvolume = subvolume_for(disk, clone);

	if (!subvolume)
		return replacement_stage(disk, &(struct replacement){ id }, err);

	owned(char) snapshot = snapshot_path(disk->data_dir, clone->incarnation, clone->snapshot);

	if (snapshot_check(snapshot, err) < 0)
		return -1;
	return replacement_stage(
		disk, &(struct replacement){ id, subvolume, snapshot, .is_whole_clone = true },
		err);
}

static int claim(const struct disk *disk, struct error *err)
{
	if (storage_claim(disk->data_dir, disk->incarnation, err) < 0)
		return -1;
	return disk->storage->claim(disk, err);
}

static int start_fork(struct work *work, const struct disk *disk, struct error *err)
{
	const char *id = work->record->fork_copy;
	owned(char) home = layout_stack_path(disk->data_dir, disk->incarnation, NULL);
	owned(char) copy = NULL;

	work->progress("copying its origin's files");
	if (copy_find(disk->data_dir, id, &copy, err) < 0 || claim(disk, err) < 0 ||
	    gateway_counts_copy(copy, home, err) < 0 ||
	    first_files_stage_saved(disk, copy, id, err) < 0)
		return error_wrap(err, "cannot copy its origin's files");
	return replacement_finish(disk, id, err);
}

int first_files_place(struct work *work, struct error *err)
{
	const struct record *record = work->record;

	if (!record->checkpoints.replacement || sandbox_is_prepared(work->host, record))
		return 0;

	scoped(disk) disk = work_disk(work);

	if (replacement_finish(&disk, record->checkpoints.replacement, err) < 0)
		return -1;
	if (!record->fork_copy || !expected_is_nothing(disk.data_dir, record))
		return 0;
	return start_fork(work, &disk, err);
}

int first_files_clone(struct work *work, struct error *err)
{
	const struct clone *clone = &work->record->clone;
	scoped(disk) disk = work_disk(work);
	owned(char) subvolume = subvolume_for(&disk, clone);

	if (!subvolume || !expected_is_nothing(disk.data_dir, work->record))
		return 0;
	if (claim(&disk, err) < 0 ||
	    first_files_stage_clone(&disk, clone, clone->snapshot, err) < 0)
		return -1;
	return replacement_finish(&disk, clone->snapshot, err);
}
