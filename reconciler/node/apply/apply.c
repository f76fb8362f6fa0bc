#include "node/apply/apply.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "node/apply/converge.h"
#include "node/apply/recreate.h"
#include "node/apply/restrict.h"
#include "node/apply/service_action.h"
#include "node/apply/take_snapshot.h"
#include "node/apply/verify.h"
#include "node/prepare/images.h"
#include "node/prepare/stack_data.h"
#include "node/prepare/stack_secrets.h"
#include "node/prepare/stack_setup.h"
#include "node/sandbox/sandbox.h"
#include "node/stopping/expiry.h"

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
		 work->record ? "Unused snapshots are removed." :
				"Its units and its sandbox are removed; no data was touched.");
	return 0;
}

static int carry_out(struct work *work, struct error *err)
{
	switch (work->order->kind) {
	case ACTION_PROVISION:
	case ACTION_UPDATE:
	case ACTION_ROLLBACK:
	case ACTION_REPAIR:
		return converge(work, err);
	case ACTION_RESTRICT:
		return restrict_stack(work, err);
	case ACTION_VERIFY:
		return verify(work, err);
	case ACTION_SERVICE:
		return service_action(work, err);
	case ACTION_SNAPSHOT:
		return take_snapshot(work, err);
	case ACTION_RECREATE:
		return recreate_stack(work, err);
	case ACTION_RENEW:
		return renew(work, err);
	case ACTION_ROTATE:
		return rotate(work, err);
	case ACTION_SWEEP:
		return sweep(work, err);
	case ACTION_DESTROY:
	case ACTION_EXPIRE:
	case ACTION_ERASE:
		return destroy(work, err);
	default:
		return error_set(err, FAULT_USAGE, "'%s' is not an executor's action",
				 action_name(work->order->kind));
	}
}

static void pin(const struct order *order, apply_progress *progress, struct outcome *outcome)
{
	struct work work = { .order = order, .progress = progress, .outcome = outcome };
	scoped(error) err = { 0 };

	outcome->result = images_pin(&work, &err) == 0 ? RESULT_OK : RESULT_FAILED;
	if (outcome->result == RESULT_OK)
		return;
	outcome->passing = err.kind == FAULT_PASSING;
	outcome->summary = text_one_line(err.text);
	pairs_release(&outcome->images);
}

static void apply_on_host(const struct order *order, apply_progress *progress,
			  struct outcome *outcome)
{
	struct work work = { .order = order,
			     .record = order->record,
			     .progress = progress,
			     .outcome = outcome,
			     .began_ms = clock_monotonic_ms() };
	scoped(error) err = { 0 };
	owned(host) host = NULL;
	bool prepared = stack_secrets_fetch(&work, &err) == 0 && images_pull(&work, &err) == 0;
	bool reached = prepared && host_connect_inside(order->data_dir, &host, &err) == 0;

	work.host = host;
	if (reached && carry_out(&work, &err) == 0) {
		failpoint("executor.finished");
		outcome->result = RESULT_OK;
	} else {
		outcome->result = RESULT_FAILED;
		outcome->passing = (prepared && !reached) || err.kind == FAULT_PASSING;
		text_move(&outcome->summary, text_one_line(err.text));
	}
	pairs_release(&work.host_secrets);
}

void apply(const struct order *order, apply_progress *progress, struct outcome *outcome)
{
	if (order->kind == ACTION_PIN)
		pin(order, progress, outcome);
	else
		apply_on_host(order, progress, outcome);
}
