#include "node/apply/save_data.h"

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/checkpoint/checkpoint_files.h"
#include "node/checkpoint/copies.h"
#include "node/prepare/first_files.h"
#include "node/prepare/stack_data.h"
#include "node/prepare/stack_pause.h"
#include "node/prepare/stack_setup.h"
#include "node/storage/gateway_counts.h"
#include "node/storage/saved.h"

/* After a reset, the stack has none until it has started. Its disk must be open. */
static bool has_files(const struct work *work)
{
	owned(char) home = layout_stack_path(work->order->data_dir, work->record->incarnation,
					     STACK_HOME);

	return file_exists(home);
}

static int require_files(struct work *work, struct error *err)
{
	if (stack_data_check(work, err) < 0)
		return -1;
	if (!has_files(work))
		return error_set(err, FAULT_TRANSIENT,
				 "the stack has not started on its files yet");
	return stack_data_sweep(work, err);
}

static int write_checkpoint(struct work *work, const char *id, char **how, struct error *err)
{
	scoped(stack_pause) pause = stack_pause_for(work);

	work->progress("taking a checkpoint");
	if (require_files(work, err) < 0)
		return -1;

	scoped(disk) disk = work_disk(work);

	if (checkpoint_write(&disk, id, stack_pause_if_running(&pause), err) < 0)
		return -1;
	*how = stack_pause_describe(&pause);
	return 0;
}

static int delete_checkpoints(struct work *work, struct error *err)
{
	scoped(disk) disk = work_disk(work);

	if (first_files_place(work, err) < 0 || disk.storage->mount(&disk, err) < 0 ||
	    stack_data_sweep(work, err) < 0)
		return -1;
	work->outcome->summary = text_copy("The checkpoint is deleted.");
	return 0;
}

int save_checkpoint(struct work *work, struct error *err)
{
	const struct checkpoint *checkpoint = &work->order->checkpoint;
	owned(char) how = NULL;

	if (!checkpoint->id)
		return delete_checkpoints(work, err);
	if (write_checkpoint(work, checkpoint->id, &how, err) < 0)
		return error_wrap(err, "cannot take a checkpoint");
	work->outcome->summary = text_format("Checkpoint %s taken %s.", checkpoint->name, how);
	return 0;
}

static int write_copy(struct work *work, const struct strings *parts, struct error *err)
{
	scoped(stack_pause) pause = stack_pause_for(work);

	work->progress("copying its files");
	if (require_files(work, err) < 0)
		return -1;

	scoped(disk) disk = work_disk(work);

	if (copy_make(&disk, work->order->copy, parts, stack_pause_if_running(&pause), err) < 0)
		return error_wrap(err, "cannot copy the stack's files");

	owned(char) how = stack_pause_describe(&pause);

	work->outcome->summary = text_format("Its files were copied %s.", how);
	return 0;
}

/* The forks start with the stack's counts of requests, so that forking refills no budget. */
int save_for_forks(struct work *work, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	owned(char) home = layout_stack_path(data_dir, work->record->incarnation, NULL);
	scoped(strings) parts = { 0 };
	owned(char) copy = NULL;

	saved_list_parts(&parts);
	if (write_copy(work, &parts, err) < 0 ||
	    copy_find(data_dir, work->order->copy, &copy, err) < 0)
		return -1;
	return gateway_counts_copy(home, copy, err);
}

int save_for_backup(struct work *work, struct error *err)
{
	scoped(strings) parts = { 0 };

	saved_list_lasting_parts(&parts);
	return write_copy(work, &parts, err);
}

static bool has_checkpoint_before_update(const struct work *work)
{
	const char *id = work->record->checkpoints.before_update.id;
	scoped(disk) disk = work_disk(work);

	return id && checkpoint_exists(&disk, id);
}

/* A provision has data to save if it takes over that of another name, or kept data. */
static bool brings_new_release(const struct work *work)
{
	return work->order->kind == ACTION_UPDATE || work->order->kind == ACTION_PROVISION;
}

int save_before_update(struct work *work, struct error *err)
{
	const struct checkpoint *checkpoint = &work->record->checkpoints.before_update;
	owned(char) how = NULL;

	if (!brings_new_release(work) || !checkpoint->id)
		return 0;
	/* This applies the new release's disk cap, which may have been raised to make room. */
	if (stack_setup_check(work, err) < 0)
		return -1;
	if (has_checkpoint_before_update(work) || !has_files(work) ||
	    write_checkpoint(work, checkpoint->id, &how, err) == 0)
		return 0;
	return error_wrap(err, "cannot take the checkpoint of 'checkpoints.before_update'");
}

void save_report_before_update(struct work *work, struct error *failure)
{
	const struct record *record = work->record;

	work->outcome->checkpointed = has_checkpoint_before_update(work);
	if (!failure || !work->outcome->checkpointed || !brings_new_release(work) ||
	    work->outcome->lacks_data)
		return;
	text_move(&failure->text,
		  text_format(
			  "%s; 'paddock restore %s %s' brings back the data from before the update",
			  failure->text, record->name, record->checkpoints.before_update.name));
}
