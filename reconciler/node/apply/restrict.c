#include "node/apply/restrict.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "node/caps/freezer.h"
#include "node/caps/slices.h"
#include "node/network/egress.h"
#include "node/prepare/github.h"
#include "node/prepare/ports.h"
#include "node/prepare/stack_gateways.h"
#include "node/prepare/stack_setup.h"
#include "node/sandbox/sandbox.h"
#include "node/services/build_sandbox.h"
#include "node/stopping/expiry.h"
#include "node/storage/secret_store.h"
#include "node/storage/workspace.h"

/*
 * A build has an egress proxy of its own, so it is ended. The next attempt runs it from the start.
 */
static int end_build(struct work *work, struct error *err)
{
	if (!workspace_exists(work->order->data_dir, work->record->incarnation))
		return 0;
	return build_sandbox_remove(work->host, work->record, err);
}

/* Links, egress, gateways and the GitHub token go first, because a stack can be slow to stop. */
static int withdraw_outside_access(struct work *work, struct error *err)
{
	const struct record *record = work->record;

	if (!sandbox_is_prepared(work->host, record))
		return error_set(err, FAULT_TRANSIENT, "it was not running");
	if (freezer_thaw(work->host, record->name, err) < 0 ||
	    ports_withdraw_links(work, err) < 0 || github_provide(work, err) < 0 ||
	    egress_set(work->host, record, err) < 0 || stack_gateways_provide(work, err) < 0)
		return -1;
	return end_build(work, err);
}

static int tighten(struct work *work, struct error *err)
{
	const struct record *record = work->record;
	struct capacity caps = record->release->spec->capacity;

	/*
	 * The previous release may still be running, and the lower caps of a pending update do not
	 * apply to it.
	 */
	if (record->fallback)
		capacity_raise(&caps, &record->fallback->spec->capacity);
	if (stored_host_secrets_check(work->order->data_dir, record, err) < 0 ||
	    expiry_set(work->host, record, err) < 0 ||
	    slices_prepare_with(work->host, record, &caps, &work->order->host_capacity, err) < 0 ||
	    slices_check_tasks(work->host, record, err) < 0)
		return -1;
	failpoint("restrict.tightened");
	return 0;
}

int restrict_stack(struct work *work, struct error *err)
{
	scoped(error) failure = { 0 };

	if (withdraw_outside_access(work, &failure) == 0 &&
	    work->record->restricting == RESTRICTING_IN_PLACE && tighten(work, &failure) == 0) {
		work->outcome->summary = text_format("Restricted in place in %lld ms.",
						     work_elapsed_ms(work));
		return 0;
	}
	work->progress("stopping services");
	if (stack_setup_remove(work, err) < 0 ||
	    stored_host_secrets_withdraw(work->order->data_dir, work->record, err) < 0 ||
	    stack_gateways_prune(work, err) < 0)
		return -1;

	owned(char) cause = failure.text ? text_one_line(failure.text) : NULL;

	work->outcome->summary = text_format("Stopped in %lld ms, with its data kept%s%s.",
					     work_elapsed_ms(work), cause ? ": " : "",
					     cause ? cause : "");
	return 0;
}
