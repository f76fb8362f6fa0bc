#include "node/apply/take_snapshot.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "node/caps/freezer.h"
#include "node/sandbox/directory.h"
#include "node/storage/disk_fault.h"
#include "node/storage/snapshot.h"

/*
 * Many files may change during a slow round of copying, so another round follows to keep the final
 * pause short.
 */
enum { ROUNDS_MAX = 3, SLOW_ROUND_MS = 3000 };

/* Pauses the stack briefly, to get a moment at which no write was under way. */
static int find_quiet(struct work *work, time_t *quiet, int64_t *paused_ms, struct error *err)
{
	owned(freezer) freezer = NULL;

	if (freezer_freeze(work->host, work->record->name, &freezer, err) < 0)
		return -1;
	*quiet = clock_now();
	return freezer_finish(freezer, paused_ms, err);
}

static int copy_ahead(struct work *work, struct tree_copy *copy, int64_t *paused_ms,
		      struct error *err)
{
	for (int round = 0; round < ROUNDS_MAX; round++) {
		int64_t began_ms = clock_monotonic_ms();
		time_t quiet = 0;

		if (find_quiet(work, &quiet, paused_ms, err) < 0 ||
		    tree_copy_gather(copy, quiet, err) < 0)
			return -1;
		if (clock_monotonic_ms() - began_ms < SLOW_ROUND_MS)
			break;
	}
	failpoint("snapshot.copied");
	return 0;
}

static int capture(struct work *work, struct tree_copy *copy, int64_t *paused_ms, struct error *err)
{
	owned(freezer) freezer = NULL;

	if (freezer_freeze(work->host, work->record->name, &freezer, err) < 0)
		return -1;
	failpoint("snapshot.frozen");
	if (tree_copy_capture(copy, err) < 0)
		return -1;
	failpoint("snapshot.captured");
	if (freezer_finish(freezer, paused_ms, err) < 0)
		return -1;
	failpoint("snapshot.thawed");
	return 0;
}

/*
 * A child could not tell files that are missing from a snapshot from files that its parent never
 * had.
 */
static int refuse_faulty(const struct work *work, struct error *err)
{
	owned(char) fault = storage_fault(work->order->data_dir, work->record);

	return fault ? error_set(err, FAULT_TRANSIENT, "%s", fault) : 0;
}

int take_snapshot(struct work *work, struct error *err)
{
	const struct order *order = work->order;
	scoped(error) ignored = { 0 };
	owned(tree_copy) copy = NULL;
	int64_t paused_ms = 0;

	/*
	 * Without a sandbox the disk may not be mounted, and the snapshot would wrongly be empty.
	 */
	if (!sandbox_is_prepared(work->host, work->record))
		return error_set(err, FAULT_TRANSIENT, "the stack is not running");
	work->progress("copying state");
	if (refuse_faulty(work, err) < 0)
		return -1;
	if (snapshot_begin(order->data_dir, work->record, &order->state, &copy, err) < 0 ||
	    copy_ahead(work, copy, &paused_ms, err) < 0 ||
	    capture(work, copy, &paused_ms, err) < 0 || refuse_faulty(work, err) < 0 ||
	    snapshot_commit(order->data_dir, work->record, &order->state, copy, order->snapshot,
			    err) < 0) {
		snapshot_prune(order->data_dir, work->record, &ignored);
		return -1;
	}
	work->outcome->summary =
		text_format("Snapshot %s taken in %lld ms; the stack was paused for %lld ms.",
			    order->snapshot, work_elapsed_ms(work), (long long)paused_ms);
	return 0;
}
