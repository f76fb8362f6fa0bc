#include "node/prepare/stack_data.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/caps/slices.h"
#include "node/checkpoint/checkpoint_files.h"
#include "node/checkpoint/replacement.h"
#include "node/prepare/first_files.h"
#include "node/sandbox/sandbox.h"
#include "node/stopping/teardown.h"
#include "node/storage/clone.h"
#include "node/storage/disk_fault.h"
#include "node/storage/expected.h"
#include "node/storage/file_disk.h"
#include "node/storage/image_overlay.h"
#include "node/storage/missing.h"
#include "node/storage/mount_point.h"
#include "node/storage/snapshot.h"
#include "node/storage/storage.h"
#include "node/storage/workspace.h"
#include "node/systemd/journal.h"

/*
 * Without an inventory, each service that is not stopped on request is expected to have an `init`
 * marker. The record of a `service start` no longer lists that service as stopped, although its
 * `init` may never have run. So the check uses a record that still lists it.
 */
static int refuse_missing(const struct work *work, struct error *err)
{
	const struct order *order = work->order;
	const struct service *started = order->kind == ACTION_SERVICE ?
						stack_service(work->record->release->spec,
							      order->service) :
						NULL;
	struct record before = *work->record;
	scoped(strings) stopped = { 0 };

	strings_extend(&stopped, &before.stopped);
	for (unsigned replica = 1; started && replica <= started->replicas; replica++)
		strings_addf(&stopped, "%s/%u", started->name, replica);
	before.stopped = stopped;
	return missing_refuse(order->data_dir, &before, err);
}

static int refuse_read_only(const struct work *work, struct error *err)
{
	owned(char) state = layout_stack_path(work->order->data_dir, work->record->incarnation,
					      STACK_STATE);

	return error_set(err, FAULT_TRANSIENT,
			 "'%s' is read-only; make the host's file system writable again", state);
}

static void announce_repair(const struct work *work, enum disk_fault fault)
{
	owned(char) note = text_format("--- stopping the stack to mount its disk again: %s",
				       disk_fault_describe(fault));

	work->progress("stopping services to repair the disk");
	journal_note(work->record->incarnation, "disk", note);
	log_warning("stack %s: %s", work->record->name, disk_fault_describe(fault));
}

static int repair_disk(struct work *work, const struct disk *disk, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	const struct record *record = work->record;
	owned(char) volume = layout_stack_path(data_dir, record->incarnation, STACK_VOLUME);
	enum disk_fault fault = disk_fault_find(data_dir, record);
	bool running = sandbox_is_prepared(work->host, record);
	bool has_mounts = file_exists(volume) || disk_is_in_pool(disk) ||
			  clone_is_overlay(disk->home);

	if (fault == DISK_SOUND || (fault == DISK_UNMOUNTED && !running))
		return 0;
	if (fault == DISK_READ_ONLY && !has_mounts)
		return refuse_read_only(work, err);
	if (running)
		announce_repair(work, fault);
	if (teardown_stack(work->host, record->name, &work->notices, err) < 0)
		return -1;
	if (fault == DISK_READ_ONLY)
		return disk->storage->repair(disk, err);
	return has_mounts ? mount_point_close(disk->home, err) : 0;
}

static int check_data(struct work *work, struct error *err)
{
	/* What still runs is left alone, since it may hold the only copy of what is missing. */
	if (first_files_place(work, err) < 0 || refuse_missing(work, err) < 0)
		return -1;

	scoped(disk) disk = work_disk(work);

	if (repair_disk(work, &disk, err) < 0)
		return error_wrap(err, "cannot repair the disk");
	/* Only now can the inside of a volume be seen. */
	return disk.storage->mount(&disk, err) < 0 ? -1 : refuse_missing(work, err);
}

int stack_data_check(struct work *work, struct error *err)
{
	work->outcome->lacks_data = check_data(work, err) < 0;
	return work->outcome->lacks_data ? -1 : 0;
}

void stack_data_blame_missing(struct work *work, struct error *err)
{
	scoped(error) missing = { 0 };

	if (work->outcome->lacks_data || refuse_missing(work, &missing) == 0)
		return;
	work->outcome->lacks_data = true;
	text_set(&work->outcome->culprit, NULL);
	error_set(err, FAULT_TRANSIENT, "%s", missing.text);
}

/* `differs` tells whether the disk has another cap than the release's. A new disk never has. */
static int open_disk(struct work *work, bool *differs, struct error *err)
{
	scoped(disk) disk = work_disk(work);

	if (storage_claim(disk.data_dir, disk.incarnation, err) < 0 ||
	    disk.storage->open(&disk, err) < 0)
		return -1;
	return disk.storage->apply_cap(&disk, differs, err);
}

int stack_data_fit_disk(struct work *work, struct error *err)
{
	const struct record *record = work->record;
	owned(char) home = layout_stack_path(work->order->data_dir, record->incarnation, NULL);
	int64_t cap = record->release->spec->capacity.disk_bytes;
	bool differs = false;

	if (file_exists(home) && open_disk(work, &differs, err) < 0)
		return -1;
	if (!differs)
		return 0;
	/* These steps come before the stop, since they may fail, or free room for the copy. */
	if (slices_prepare(work->host, record, &work->order->host_capacity, err) < 0 ||
	    stack_data_sweep(work, err) < 0 || file_disk_check_room(home, cap, err) < 0)
		return -1;
	work->progress("stopping services to change the disk cap");
	if (teardown_stack(work->host, record->name, &work->notices, err) < 0 ||
	    image_overlay_prune(work->order->data_dir, record, NULL, err) < 0)
		return -1;
	return file_disk_convert(home, cap, err);
}

int stack_data_sweep(struct work *work, struct error *err)
{
	scoped(disk) disk = work_disk(work);

	if (snapshot_prune(disk.data_dir, work->record, err) < 0 ||
	    replacements_prune(&disk, work->record->checkpoints.replacement, err) < 0)
		return -1;
	return checkpoints_prune(&disk, work->record, err);
}

/* A stack must be able to start on a full disk, and after a restore it lacks a few directories. */
static int make_directories(struct work *work, struct error *err)
{
	scoped(disk) disk = work_disk(work);
	scoped(error) ignored = { 0 };

	if (disk.storage->lend_reserve(&disk, true, err) < 0)
		return -1;
	if (clone_open(disk.data_dir, work->record, err) == 0 &&
	    storage_prepare(disk.data_dir, work->record, err) == 0)
		return disk.storage->lend_reserve(&disk, false, err);
	disk.storage->lend_reserve(&disk, false, &ignored);
	return -1;
}

int stack_data_prepare(struct work *work, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	bool differs = false;

	if (first_files_clone(work, err) < 0 || stack_data_sweep(work, err) < 0 ||
	    open_disk(work, &differs, err) < 0)
		return -1;
	if (differs)
		return error_set(err, FAULT_TRANSIENT, "the disk does not have the stack's cap");
	if (make_directories(work, err) < 0 || expected_update(data_dir, work->record, err) < 0)
		return -1;
	disk_fault_note_start(data_dir, work->record);
	return 0;
}

int stack_data_retire(struct work *work, struct error *err)
{
	const char *data_dir = work->order->data_dir, *incarnation = work->record->incarnation;
	owned(char) home = layout_stack_path(data_dir, incarnation, NULL);
	scoped(error) ignored = { 0 };

	/*
	 * The inventory is written now, while the record still tells which release was ready. A
	 * failure is ignored, since a full disk must not prevent a removal.
	 */
	expected_adopt(data_dir, work->record, &ignored);
	if (image_overlay_prune(data_dir, work->record, NULL, err) < 0 ||
	    mount_point_close(home, err) < 0 || workspace_remove(data_dir, incarnation, err) < 0)
		return -1;
	return snapshot_remove_all(data_dir, incarnation, err);
}

int stack_data_erase(struct work *work, struct error *err)
{
	return storage_erase(work->order->data_dir, work->record->incarnation, err);
}
