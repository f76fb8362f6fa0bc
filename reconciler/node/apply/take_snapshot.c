#include "node/apply/take_snapshot.h"

#include "base/text.h"
#include "node/prepare/stack_pause.h"
#include "node/storage/disk_fault.h"
#include "node/storage/snapshot.h"

/*
 * A child could not tell files that are missing from a snapshot from files that its parent never
 * had.
 */
static int refuse_faulty(const struct work *work, struct error *err)
{
	owned(char) fault = storage_fault(work->order->data_dir, work->record);

	return fault ? error_set(err, FAULT_TRANSIENT, "%s", fault) : 0;
}

static int write_snapshot(struct work *work, struct stack_pause *pause, struct error *err)
{
	const struct order *order = work->order;
	scoped(disk) disk = work_disk(work);

	if (snapshot_prepare(&disk, work->record, &order->state, order->snapshot, &pause->pause,
			     err) < 0 ||
	    refuse_faulty(work, err) < 0)
		return -1;
	return snapshot_commit(order->data_dir, work->record, order->snapshot, err);
}

int take_snapshot(struct work *work, struct error *err)
{
	scoped(stack_pause) pause = stack_pause_for(work);
	scoped(error) ignored = { 0 };

	/*
	 * Without a sandbox the disk may not be mounted, and the snapshot would wrongly be empty.
	 */
	if (!stack_pause_if_running(&pause))
		return error_set(err, FAULT_TRANSIENT, "the stack is not running");
	work->progress("copying state");
	if (refuse_faulty(work, err) < 0)
		return -1;
	if (write_snapshot(work, &pause, err) < 0) {
		stack_pause_release(&pause);
		snapshot_prune(work->order->data_dir, work->record, &ignored);
		return -1;
	}

	owned(char) how = stack_pause_describe(&pause);

	work->outcome->summary = text_format("Snapshot %s taken %s.", work->order->snapshot, how);
	return 0;
}
