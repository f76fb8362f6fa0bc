#include "node/apply/replace_data.h"

#include "base/text.h"
#include "model/layout.h"
#include "node/checkpoint/checkpoint_files.h"
#include "node/checkpoint/copies.h"
#include "node/checkpoint/migration.h"
#include "node/checkpoint/replacement.h"
#include "node/prepare/first_files.h"
#include "node/prepare/stack_data.h"
#include "node/prepare/stack_setup.h"
#include "node/storage/expected.h"
#include "node/storage/missing.h"
#include "node/storage/mount_point.h"
#include "node/storage/saved.h"
#include "node/storage/storage.h"

static int stop(struct work *work, struct error *err)
{
	work->progress("stopping services");
	return stack_setup_remove(work, err);
}

/* A mount outlives the files that it was made of, so nothing can be staged through it. */
static int close_damaged_disk(struct work *work, struct error *err)
{
	scoped(disk) disk = work_disk(work);
	scoped(strings) missing = { 0 };

	if (missing_find(disk.data_dir, work->record, &missing, err) < 0)
		return -1;
	if (missing.count == 0)
		return stack_data_check(work, err);
	if (stop(work, err) < 0 || mount_point_close(disk.home, err) < 0 ||
	    missing_remove_empty(disk.data_dir, work->record, err) < 0)
		return -1;
	disk_forget_lost(&disk);
	return 0;
}

/*
 * Opens the disk even if data is missing, since the new files may be what makes up for that. The
 * inventory stays as it is, so the stack cannot start empty if this action goes no further.
 */
static int open_disk(struct work *work, struct disk *disk, struct error *err)
{
	if (close_damaged_disk(work, err) < 0)
		return -1;
	*disk = work_disk(work);
	if (storage_claim(disk->data_dir, disk->incarnation, err) < 0 ||
	    disk->storage->claim(disk, err) < 0)
		return -1;
	return stack_data_sweep(work, err);
}

/* Takes away what was staged, which the record does not name. */
static int abandon(struct work *work)
{
	scoped(error) ignored = { 0 };

	stack_data_sweep(work, &ignored);
	return -1;
}

/* A volume that was deleted while it was mounted shows its checkpoints only until it is closed. */
static int require_volume(const struct work *work, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	scoped(strings) expected = { 0 };

	if (expected_list(data_dir, work->record, &expected, err) < 0)
		return -1;
	if (strings_contain(&expected, STACK_VOLUME) &&
	    missing_is(data_dir, work->record, STACK_VOLUME))
		return missing_refuse(data_dir, work->record, err);
	return 0;
}

/* This comes before any stop, since what runs may hold the only copy of missing data. */
static int find_saved(struct work *work, char **path, struct error *err)
{
	scoped(disk) disk = work_disk(work);

	if (work->order->copy)
		return copy_find(disk.data_dir, work->order->copy, path, err);
	if (require_volume(work, err) < 0 || disk.storage->mount(&disk, err) < 0)
		return -1;
	*path = checkpoint_path(&disk, work->order->restored);
	return saved_check(*path, err);
}

/* To run that release's jobs again would repeat what the user wants undone. */
static bool undoes_running_release(const struct work *work)
{
	const struct checkpoint *restored = checkpoints_find(&work->record->checkpoints,
							     work->order->restored);

	return restored && text_equal(restored->update, work->record->release->digest);
}

int replace_by_restore(struct work *work, struct error *err)
{
	const struct checkpoint *replaced = &work->order->checkpoint;
	bool keeps_jobs = undoes_running_release(work);
	scoped(disk) disk = { 0 };
	owned(char) saved = NULL;

	if (first_files_place(work, err) < 0 || find_saved(work, &saved, err) < 0 ||
	    open_disk(work, &disk, err) < 0)
		return -1;
	work->progress("preparing the files");
	if (first_files_stage_saved(&disk, saved, replaced->id, err) < 0 || stop(work, err) < 0 ||
	    (keeps_jobs && replacement_keep_jobs(&disk, replaced->id, err) < 0) ||
	    replacement_save_present(&disk, replaced->id, err) < 0)
		return abandon(work);
	work->outcome->summary =
		text_format("Restored in %lld ms; the files that it replaces are checkpoint %s.%s",
			    work_elapsed_ms(work), replaced->name,
			    keeps_jobs ? " The jobs of the present release do not run again." : "");
	return 0;
}

int replace_by_reset(struct work *work, struct error *err)
{
	const struct clone *clone = &work->record->checkpoints.reset_to;
	const char *id = work->order->checkpoint.id;
	scoped(disk) disk = { 0 };

	if (first_files_place(work, err) < 0 || open_disk(work, &disk, err) < 0)
		return -1;
	if (first_files_stage_clone(&disk, clone, id, err) < 0 || stop(work, err) < 0 ||
	    replacement_keep_sources(&disk, id, err) < 0)
		return abandon(work);
	work->outcome->summary = text_format("It starts again %s, and keeps its /src.",
					     clone->snapshot ? "from its parent's data" : "empty");
	return 0;
}

/* Kept data does not hold its name, so nothing may be stopped for it. */
static int open_for_migration(struct work *work, struct error *err)
{
	const struct record *record = work->record;
	scoped(disk) disk = work_disk(work);

	if (!record_is_removed(record))
		return stack_data_check(work, err);
	if (first_files_place(work, err) < 0 || disk.storage->mount(&disk, err) < 0)
		return -1;
	return missing_refuse(disk.data_dir, record, err);
}

static int migrate(struct work *work, struct error *err)
{
	if (open_for_migration(work, err) < 0)
		return -1;

	scoped(disk) disk = work_disk(work);

	if (disk_is_in_pool(&disk)) {
		work->outcome->summary = text_copy("It is in the pool already.");
		return 0;
	}
	if (stack_data_sweep(work, err) < 0 || migration_prepare(&disk, err) < 0 ||
	    (!record_is_removed(work->record) && stop(work, err) < 0))
		return -1;
	work->progress("copying its files into the pool");
	if (migration_run(&disk, err) < 0)
		return -1;
	work->outcome->summary = text_format("Moved into the pool in %lld ms.",
					     work_elapsed_ms(work));
	return 0;
}

int replace_by_migration(struct work *work, struct error *err)
{
	scoped(disk) disk = work_disk(work);
	scoped(error) ignored = { 0 };
	int result = migrate(work, err);

	if (record_is_removed(work->record))
		mount_point_close(disk.home, &ignored);
	return result;
}
