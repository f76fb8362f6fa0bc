#include "node/prepare/stack_setup.h"

#include "base/failpoint.h"
#include "node/caps/freezer.h"
#include "node/caps/slices.h"
#include "node/network/egress.h"
#include "node/prepare/images.h"
#include "node/prepare/sleep_marks.h"
#include "node/prepare/stack_checkout.h"
#include "node/prepare/stack_data.h"
#include "node/prepare/stack_gateways.h"
#include "node/prepare/stack_secrets.h"
#include "node/sandbox/sandbox.h"
#include "node/stopping/expiry.h"
#include "node/stopping/teardown.h"

/* Only a lasting stack that is losing no grant is given all the time that its spec asks for. */
static bool must_hurry(const struct work *work)
{
	return !work->record || !stack_is_lasting(work->record->release->spec) ||
	       work->order->kind == ACTION_RESTRICT;
}

int stack_setup_remove(struct work *work, struct error *err)
{
	if (must_hurry(work))
		sandbox_hurry_stops(work->order->stack);
	/* A frozen process would not react to any signal. */
	if (freezer_thaw(work->host, work->order->stack, err) < 0)
		return -1;
	if (work->record)
		sleep_marks_forget(work);
	return teardown_stack(work->host, work->order->stack, &work->notices, err);
}

int stack_setup_check(struct work *work, struct error *err)
{
	const struct record *record = work->record;

	if (sandbox_is_foreign(work->host, record) && stack_setup_remove(work, err) < 0)
		return error_wrap(err, "cannot remove an earlier stack of this name");
	if (freezer_thaw(work->host, record->name, err) < 0 || stack_data_check(work, err) < 0)
		return -1;
	if (sandbox_is_outdated(work->host, record->name)) {
		work->progress("stopping services to move them into the new sandbox");
		if (stack_setup_remove(work, err) < 0)
			return -1;
	}
	return stack_data_fit_disk(work, err);
}

int stack_setup_make(struct work *work, struct error *err)
{
	const struct record *record = work->record;

	/* The caps are in force before anything of the stack runs. */
	if (stack_setup_check(work, err) < 0 ||
	    slices_prepare(work->host, record, &work->order->host_capacity, err) < 0)
		return -1;
	/* The holder starts while the storage is prepared. */
	if (sandbox_begin(work->host, record, err) < 0 || stack_data_prepare(work, err) < 0)
		return -1;
	failpoint("converge.storage-prepared");
	if (sandbox_finish(record, err) < 0 || expiry_set(work->host, record, err) < 0)
		return -1;
	failpoint("converge.sandbox-prepared");
	if (stack_secrets_provide(work, err) < 0 || egress_set(work->host, record, err) < 0 ||
	    stack_gateways_provide(work, err) < 0 || stack_checkout_provide(work, err) < 0 ||
	    images_mount_early(work, err) < 0)
		return -1;
	failpoint("converge.foundation-laid");
	return 0;
}
