#include "node/prepare/build.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "node/caps/freezer.h"
#include "node/caps/slices.h"
#include "node/prepare/stack_setup.h"
#include "node/sandbox/sandbox.h"
#include "node/sandbox/task_lock.h"
#include "node/services/build_sandbox.h"
#include "node/stopping/expiry.h"
#include "node/storage/builds.h"
#include "node/storage/storage.h"
#include "node/storage/workspace.h"
#include "node/systemd/journal.h"
#include "spec/stack/build.h"

/*
 * Removes what an earlier build has left. The workspace is made first and removed last, so without
 * it nothing is left.
 */
static int build_clear(struct work *work, struct error *err)
{
	const char *data_dir = work->order->data_dir, *incarnation = work->record->incarnation;

	if (!workspace_exists(data_dir, incarnation))
		return 0;
	if (build_sandbox_remove(work->host, work->record, err) < 0)
		return -1;
	return workspace_remove(data_dir, incarnation, err);
}

static int run_command(struct work *work, const struct service *service, struct error *err)
{
	const struct build *build = service_build(work->record->release->spec, service);
	owned(char) label = service ? text_format("%s/build", service->name) : text_copy("build");
	owned(char) subject = service ? text_format("the build of service '%s'", service->name) :
					text_copy("the build");
	owned(char) progress = text_format("running %s", subject);
	owned(char) heading = text_format("--- building %.7s", work->record->release->revision);
	owned(task) task = NULL;
	struct task_end end;

	work->progress(progress);
	journal_note(work->record->incarnation, label, heading);
	if (slices_prepare_build(work->host, work->record, &work->order->host_capacity, err) < 0 ||
	    build_sandbox_start(work->host, work->record, service, label, &task, err) < 0)
		return error_wrap(err, "cannot start %s", subject);
	failpoint("build.started");
	if (task_wait(task, &end, err) < 0)
		return error_wrap(err, "cannot follow %s", subject);
	if (end.status == 0 && !end.timed_out)
		return 0;

	owned(char) how = work_describe_end(&end, build->timeout_s);

	return work_blame(work, label, err, "%s %s", subject, how);
}

static int make_entry(struct work *work, const struct service *service, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	const struct record *record = work->record;

	if (workspace_make(data_dir, record, service, err) < 0)
		return error_wrap(err, "cannot prepare a build");
	/* Root reads the tree only when no process of the build is left. */
	if (run_command(work, service, err) < 0 ||
	    build_sandbox_remove(work->host, record, err) < 0)
		return -1;
	if (builds_store(data_dir, record, service, err) < 0)
		return error_wrap(err, "cannot keep what the build made");
	work->builds++;
	return workspace_remove(data_dir, record->incarnation, err);
}

/*
 * Sets up what a build needs of its stack. One that does not run is set up in full, which disturbs
 * nothing and reports a missing secret before the build.
 */
static int set_up_for_build(struct work *work, struct error *err)
{
	if (!sandbox_is_prepared(work->host, work->record))
		return stack_setup_make(work, err);
	if (freezer_thaw(work->host, work->record->name, err) < 0 ||
	    task_lock_open(work->record->name, err) < 0)
		return -1;
	return expiry_set(work->host, work->record, err);
}

/* `service` has a build of its own, or is NULL for the stack's. */
static int obtain(struct work *work, const struct service *service, struct error *err)
{
	const char *data_dir = work->order->data_dir;
	const struct record *record = work->record;
	scoped(error) ignored = { 0 };

	if (builds_have(data_dir, record, service))
		return 0;
	if (set_up_for_build(work, err) < 0 || builds_claim(data_dir, record, service, err) < 0)
		return -1;
	/*
	 * If /src exists already, it is kept even though someone has emptied the cache of builds.
	 */
	if (builds_have(data_dir, record, service) || storage_has_copy(data_dir, record, service))
		return 0;
	if (make_entry(work, service, err) == 0)
		return 0;
	build_clear(work, &ignored);
	return -1;
}

int build_all(struct work *work, struct error *err)
{
	if (build_clear(work, err) < 0 || obtain(work, NULL, err) < 0)
		return -1;
	list_each (service, &work->record->release->spec->services)
		if (service_build(work->record->release->spec, service) == &service->build &&
		    obtain(work, service, err) < 0)
			return -1;
	return 0;
}
