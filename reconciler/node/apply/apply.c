#include "node/apply/apply.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "node/apply/actions.h"
#include "node/prepare/images.h"
#include "node/prepare/lfs_objects.h"
#include "node/prepare/stack_gateways.h"
#include "node/prepare/stack_secrets.h"
#include "node/sandbox/sandbox.h"

enum { NOTICES_SHOWN = 5 };

static void pin(const struct order *order, apply_progress *progress, struct outcome *outcome)
{
	struct work work = { .order = order, .progress = progress, .outcome = outcome };
	scoped(error) err = { 0 };

	outcome->result = images_pin(&work, &err) == 0 ? RESULT_OK : RESULT_FAILED;
	if (outcome->result == RESULT_OK)
		return;
	outcome->transient = err.kind == FAULT_TRANSIENT;
	outcome->summary = text_one_line(err.text);
	pairs_release(&outcome->images);
}

/* Adds to the summary what the launchers have killed or cut short. */
static void add_notices(struct work *work)
{
	struct outcome *outcome = work->outcome;
	struct buffer summary = { 0 };

	sandbox_take_notices(work->order->stack, &work->notices);

	size_t count = work->notices.count;

	outcome->cut_short = count > 0;
	if (!outcome->cut_short)
		return;
	buffer_add_text(&summary, outcome->summary ? outcome->summary : "");
	if (text_ends_with(buffer_text(&summary), "."))
		summary.size--;
	for (size_t i = 0; i < MIN(count, NOTICES_SHOWN); i++) {
		owned(char) line = text_one_line(work->notices.items[i]);

		buffer_printf(&summary, "%s%s", summary.size > 0 ? "; " : "", line);
	}
	if (count > NOTICES_SHOWN)
		buffer_printf(&summary, "; the log has %zu more such lines", count - NOTICES_SHOWN);
	if (outcome->result == RESULT_OK)
		buffer_add_text(&summary, ".");
	text_move(&outcome->summary, buffer_take(&summary));
}

static void apply_on_host(const struct order *order, apply_progress *progress,
			  struct outcome *outcome)
{
	struct work work = { .order = order,
			     .record = order->record,
			     .progress = progress,
			     .outcome = outcome,
			     .machine = MOUNT_VIEW_NONE,
			     .began_ms = clock_monotonic_ms() };
	scoped(error) err = { 0 };
	owned(host) host = NULL;
	bool prepared = stack_secrets_fetch(&work, &err) == 0 &&
			stack_gateways_fetch(&work, &err) == 0 && images_pull(&work, &err) == 0 &&
			lfs_objects_fetch(&work, &err) == 0 &&
			mount_view_save(&work.machine, &err) == 0;
	bool reached = prepared && host_connect_inside(order->data_dir, &host, &err) == 0;

	work.host = host;
	if (reached && action_carry_out(&work, &err) == 0) {
		failpoint("executor.finished");
		outcome->result = RESULT_OK;
	} else {
		outcome->result = RESULT_FAILED;
		outcome->transient = (prepared && !reached) || err.kind == FAULT_TRANSIENT;
		text_move(&outcome->summary, text_one_line(err.text));
	}
	if (reached)
		add_notices(&work);
	strings_release(&work.notices);
	pairs_release(&work.host_secrets);
	mount_view_release(&work.machine);
}

void apply(const struct order *order, apply_progress *progress, struct outcome *outcome)
{
	if (order->kind == ACTION_PIN)
		pin(order, progress, outcome);
	else
		apply_on_host(order, progress, outcome);
}
