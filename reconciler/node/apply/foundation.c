#include "node/apply/foundation.h"

#include "base/failpoint.h"
#include "node/apply/images.h"
#include "node/apply/secrets.h"
#include "node/apply/state.h"
#include "node/caps/freezer.h"
#include "node/caps/slices.h"
#include "node/network/egress.h"
#include "node/sandbox/sandbox.h"
#include "node/services/expiry.h"
#include "node/services/teardown.h"

int foundation_clear(struct work *work, struct error *err)
{
	/* A frozen process would sit out every signal. */
	if (freezer_thaw(work->host, work->order->stack, err) < 0)
		return -1;
	return teardown_stack(work->host, work->order->stack, err);
}

int foundation_check(struct work *work, struct error *err)
{
	const struct record *record = work->record;

	if (sandbox_is_foreign(record) && foundation_clear(work, err) < 0)
		return error_wrap(err, "cannot remove an earlier stack of this name");
	if (freezer_thaw(work->host, record->name, err) < 0 || state_check(work, err) < 0)
		return -1;
	return state_fit_disk(work, err);
}

int foundation_lay(struct work *work, struct error *err)
{
	const struct record *record = work->record;

	/* The caps are in force before anything of the stack runs. */
	if (foundation_check(work, err) < 0 ||
	    slices_prepare(work->host, record, &work->order->host_capacity, err) < 0)
		return -1;
	/* systemd makes the network while the storage is prepared. */
	if (sandbox_begin(work->host, record, err) < 0 || state_prepare(work, err) < 0)
		return -1;
	failpoint("converge.storage-prepared");
	if (sandbox_prepare(work->host, record, err) < 0 || expiry_set(work->host, record, err) < 0)
		return -1;
	failpoint("converge.sandbox-prepared");
	if (secrets_provide(work, err) < 0 || egress_set(work->host, record, err) < 0 ||
	    images_mount_early(work, err) < 0)
		return -1;
	failpoint("converge.foundation-laid");
	return 0;
}
