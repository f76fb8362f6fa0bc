#include "node/apply/actions.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/apply/converge.h"
#include "node/apply/final_patch.h"
#include "node/apply/on_clone.h"
#include "node/apply/replace_data.h"
#include "node/apply/restrict.h"
#include "node/apply/save_data.h"
#include "node/apply/service_action.h"
#include "node/apply/sleep.h"
#include "node/apply/take_snapshot.h"
#include "node/apply/verify.h"
#include "node/prepare/stack_data.h"
#include "node/prepare/stack_setup.h"
#include "node/sandbox/sandbox.h"
#include "node/steps/step_once.h"
#include "node/stopping/expiry.h"
#include "node/storage/expected.h"
#include "node/storage/loss.h"
#include "node/storage/missing.h"

static int verify(struct work *work, struct error *err)
{
	if (verify_run(work, err) < 0)
		return -1;

	owned(char) verified = verify_summary(work);

	work->outcome->summary = work->outcome->checks.count ?
					 text_format("%s.", verified) :
					 text_copy("The stack has no verify checks.");
	return 0;
}

static int destroy(struct work *work, struct error *err)
{
	work->progress("stopping services");
	if (stack_setup_remove(work, err) < 0)
		return -1;
	if (work->order->stop_only)
		return 0;
	if (final_patch_take(work, err) < 0)
		return -1;
	if (work->record->kept_until && !record_is_removed(work->record)) {
		owned(char) until = clock_format(work->record->kept_until);

		work->outcome->summary =
			text_format("Stopped in %lld ms; its data is kept until %s.",
				    work_elapsed_ms(work), until);
		return stack_data_retire(work, err);
	}
	work->progress("erasing data");
	if (stack_data_erase(work, err) < 0)
		return -1;
	failpoint("destroy.storage-erased");
	work->outcome->summary = text_format("Stopped and erased in %lld ms.",
					     work_elapsed_ms(work));
	return 0;
}

static int renew(struct work *work, struct error *err)
{
	owned(char) expires = clock_format(work->record->expires);

	if (sandbox_is_prepared(work->host, work->record) &&
	    expiry_set(work->host, work->record, err) < 0)
		return -1;
	work->outcome->summary = text_format("It now expires at %s.", expires);
	return 0;
}

/* A stack that has never been ready gets its new root, and is left as it is. */
static int rotate(struct work *work, struct error *err)
{
	if ((record_is_proven(work->record) ? converge(work, err) : stack_setup_make(work, err)) <
	    0)
		return -1;
	text_set(&work->outcome->summary, "The JWT root is new; earlier tokens are void.");
	return 0;
}

static int sweep(struct work *work, struct error *err)
{
	if ((work->record ? stack_data_sweep(work, err) : stack_setup_remove(work, err)) < 0)
		return -1;
	text_set(&work->outcome->summary,
		 work->record ? "What was no longer used is removed." :
				"Its units and its sandbox are removed; no data was touched.");
	return 0;
}

/* Replica 0 is the service's `init`. */
static int restore_marker(struct work *work, const struct record *ready,
			  const struct service *service, unsigned replica, struct loss *loss,
			  struct error *err)
{
	owned(char) name = text_format(STACK_MARKERS "/%s%s",
				       replica ? MARKER_OF_JOB : MARKER_OF_INIT, service->name);
	scoped(workload) workload = { 0 };

	if (!strings_contain(&loss->names, name))
		return 0;
	strings_remove(&loss->names, name);
	workload_init(&workload, ready, service, replica);
	return step_mark_done(work, &workload, err);
}

/*
 * Writes lost markers again. The data is still there, so what is known to have succeeded on it must
 * not run again.
 */
static int restore_markers(struct work *work, struct loss *loss, struct error *err)
{
	struct release *release = expected_ready_release(work->record);
	struct record ready = *work->record;

	if (!ready.was_ready)
		return 0;
	/* Kept data has had its `init`, but the record does not say which jobs it has had. */
	if (release)
		ready.release = release;

	const struct service on_clone = on_clone_job(&ready);

	list_each (service, &ready.release->spec->services)
		if (restore_marker(work, &ready, service, 0, loss, err) < 0 ||
		    (release && service->type == SERVICE_JOB &&
		     restore_marker(work, &ready, service, 1, loss, err) < 0))
			return -1;
	return restore_marker(work, &ready, &on_clone, 1, loss, err);
}

static char *describe_loss(const struct strings *paths, const struct loss *loss)
{
	owned(char) joined = strings_join(paths, ", ");
	struct buffer summary = { 0 };

	buffer_printf(&summary, "Accepted the loss of %s.", joined);
	if (loss->of_state)
		buffer_printf(&summary, " /state starts %s, and what has run on it runs again.",
			      loss->from_snapshot ? "again from the parent's snapshot" : "empty");
	else
		buffer_add_text(&summary, " /state stays as it is.");
	if (loss->set_aside)
		buffer_printf(&summary, " The stack's own changes to it are kept in '%s'.",
			      loss->set_aside);
	list_each (name, &loss->names) {
		const char *secret = text_after(*name, STACK_STATE_SECRETS "/");
		const char *marker = text_after(*name, STACK_MARKERS "/");

		if (text_equal(*name, STACK_HOME))
			buffer_add_text(&summary, " HOME starts empty.");
		else if (secret && !loss->from_snapshot)
			buffer_printf(&summary, " Secret '%s' gets a new value.", secret);
		else if (marker && !loss->of_state)
			buffer_printf(&summary, " '%s' counts as never having run.", marker);
	}
	return buffer_take(&summary);
}

/* `paddock recreate`: accepts the loss of what is missing, which the next start then makes anew. */
static int recreate(struct work *work, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	const struct record *record = work->record;
	scoped(disk) disk = work_disk(work);
	scoped(strings) paths = { 0 };
	scoped(loss) loss = { 0 };

	if (missing_remove_empty(data_dir, record, err) < 0 ||
	    disk.storage->mount(&disk, err) < 0 || missing_find(data_dir, record, &paths, err) < 0)
		return -1;
	if (paths.count == 0)
		return error_set(err, FAULT_INPUT, "nothing of stack '%s' is missing",
				 record->name);
	if (missing_refuse_foreign(data_dir, record, err) < 0)
		return -1;
	work->progress("stopping services");
	if (stack_setup_remove(work, err) < 0 || loss_assess(data_dir, record, &loss, err) < 0 ||
	    (!loss.of_state && restore_markers(work, &loss, err) < 0) ||
	    loss_accept(data_dir, record, &loss, err) < 0)
		return -1;
	work->outcome->summary = describe_loss(&paths, &loss);
	return 0;
}

static int (*const actions[])(struct work *work, struct error *err) = {
	[ACTION_PROVISION] = converge,
	[ACTION_UPDATE] = converge,
	[ACTION_ROLLBACK] = converge,
	[ACTION_REPAIR] = converge,
	[ACTION_WAKE] = converge,
	[ACTION_RESTART] = converge,
	[ACTION_REFRESH] = converge,
	[ACTION_SLEEP] = sleep_if_idle,
	[ACTION_RESTRICT] = restrict_stack,
	[ACTION_RECREATE] = recreate,
	[ACTION_VERIFY] = verify,
	[ACTION_SERVICE] = service_action,
	[ACTION_SNAPSHOT] = take_snapshot,
	[ACTION_CHECKPOINT] = save_checkpoint,
	[ACTION_RESTORE] = replace_by_restore,
	[ACTION_RESET] = replace_by_reset,
	[ACTION_FORK] = save_for_forks,
	[ACTION_COPY] = save_for_backup,
	[ACTION_MIGRATE] = replace_by_migration,
	[ACTION_RENEW] = renew,
	[ACTION_ROTATE] = rotate,
	[ACTION_DESTROY] = destroy,
	[ACTION_EXPIRE] = destroy,
	[ACTION_ERASE] = destroy,
	[ACTION_SWEEP] = sweep,
};

int action_carry_out(struct work *work, struct error *err)
{
	enum action_kind kind = work->order->kind;

	if (kind >= ARRAY_SIZE(actions) || !actions[kind])
		return error_set(err, FAULT_USAGE, "'%s' is not an executor's action",
				 action_name(kind));
	return actions[kind](work, err);
}
