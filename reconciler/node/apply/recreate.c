#include "node/apply/recreate.h"

#include "base/text.h"
#include "model/layout.h"
#include "node/apply/on_clone.h"
#include "node/prepare/stack_setup.h"
#include "node/steps/step_once.h"
#include "node/storage/disk.h"
#include "node/storage/expected.h"
#include "node/storage/loss.h"
#include "node/storage/missing.h"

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

static char *summarize(const struct strings *paths, const struct loss *loss)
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

int recreate_stack(struct work *work, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	const struct record *record = work->record;
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	scoped(strings) paths = { 0 };
	scoped(loss) loss = { 0 };

	if (missing_remove_empty(data_dir, record, err) < 0 || disk_mount(home, err) < 0 ||
	    missing_find(data_dir, record, &paths, err) < 0)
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
	work->outcome->summary = summarize(&paths, &loss);
	return 0;
}
