#include "node/prepare/build.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "node/caps/freezer.h"
#include "node/caps/slices.h"
#include "node/prepare/build_image.h"
#include "node/prepare/build_secrets.h"
#include "node/prepare/images.h"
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

/* One build that is being run. */
struct job {
	struct work *work;
	const struct service *service; /* NULL for the stack's build */
	char *label, *subject;	       /* for its log, and for messages */
	struct pairs secrets;
};

static void job_release(struct job *job)
{
	free(job->label);
	free(job->subject);
	pairs_release(&job->secrets);
}

static int run_task(const struct job *job, enum build_step step, struct error *err)
{
	struct work *work = job->work;
	const struct build *build = build_settings(work->record->release->spec, job->service);
	const struct build_request request = { work->record, job->service, job->label,
					       &job->secrets };
	owned(char) progress = text_format("running %s", job->subject);
	owned(task) task = NULL;
	struct task_end end;

	work->progress(progress);
	if (slices_prepare_build(work->host, work->record, &work->order->host_capacity, err) < 0 ||
	    build_sandbox_start(work->host, &request, step, &task, err) < 0)
		return error_wrap(err, "cannot start %s", job->subject);
	failpoint("build.started");
	if (task_wait(task, &end, err) < 0)
		return error_wrap(err, "cannot follow %s", job->subject);
	if (end.status == 0 && !end.timed_out)
		return 0;

	owned(char) how = work_describe_end(&end, build->timeout_s);

	return work_blame(work, job->label, err, "%s %s", job->subject, how);
}

/* Root reads what a step has written only when none of its processes is left. */
static int run_step(const struct job *job, enum build_step step, struct error *err)
{
	if (run_task(job, step, err) < 0)
		return -1;
	return build_sandbox_remove(job->work->host, job->work->record, err);
}

static int keep_cache(const struct job *job, struct error *err)
{
	const struct work *work = job->work;
	const char *incarnation = work->record->incarnation, *secret = NULL;
	owned(char) home = layout_stack_path(work->order->data_dir, incarnation, WORKSPACE_HOME);
	scoped(strings) paths = { 0 };

	workspace_list_cached(job->service, &paths);
	if (build_secrets_search(&job->secrets, home, &paths, &secret, err) < 0)
		return -1;
	if (!secret) {
		workspace_save_cache(work->order, job->service);
		return 0;
	}

	owned(char) note = text_format("paddock: the cache is not kept, since it has secret '%s'",
				       secret);

	journal_note(incarnation, job->label, note);
	return 0;
}

/* `name` is the directory of the workspace that has the result. */
static int keep_result(const struct job *job, const char *name, struct error *err)
{
	const struct work *work = job->work;
	const char *data_dir = work->order->data_dir, *secret = NULL;
	owned(char) tree = layout_stack_path(data_dir, work->record->incarnation, name);

	if (build_secrets_search(&job->secrets, tree, NULL, &secret, err) < 0)
		return -1;
	if (secret)
		return error_set(err, FAULT_INPUT, "%s left the value of secret '%s' in its result",
				 job->subject, secret);
	if (builds_store(data_dir, work->record, job->service, tree, err) < 0)
		return error_wrap(err, "cannot keep what the build made");
	return 0;
}

static int make_source(const struct job *job, struct error *err)
{
	if (run_step(job, BUILD_STEP_COMMAND, err) < 0 || keep_cache(job, err) < 0)
		return -1;
	return keep_result(job, WORKSPACE_SOURCE, err);
}

static int make_image(const struct job *job, struct error *err)
{
	scoped(strings) bases = { 0 };

	if (run_step(job, BUILD_STEP_BASES, err) < 0)
		return -1;
	if (build_image_pull_bases(job->work, &bases, err) < 0)
		return error_wrap(err, "%s", job->subject);
	if (run_step(job, BUILD_STEP_IMAGE, err) < 0 || keep_cache(job, err) < 0)
		return -1;
	/* The layers go first, since the image is unpacked under the same cap. */
	if (workspace_empty_home(job->work->order->data_dir, job->work->record, err) < 0 ||
	    run_step(job, BUILD_STEP_UNPACK, err) < 0)
		return -1;
	if (build_image_finish(job->work, &bases, err) < 0)
		return error_wrap(err, "cannot use the image from %s", job->subject);
	return keep_result(job, WORKSPACE_IMAGE, err);
}

static int make_entry(struct work *work, const struct service *service, struct error *err)
{
	const struct record *record = work->record;
	const struct build *build = build_settings(record->release->spec, service);
	const struct source *source = service_source(record->release->spec, service);
	owned(char) heading = text_format("--- building %.7s",
					  release_source_commit(record->release, source));
	scoped(job) job = {
		.work = work,
		.service = service,
		.label = service ? text_format("%s/build", service->name) : text_copy("build"),
		.subject = service ? text_format("the build of service '%s'", service->name) :
				     text_copy("the build"),
	};

	if (build_secrets_read(work, build, &job.secrets, err) < 0 ||
	    workspace_make(work->order, service, err) < 0)
		return error_wrap(err, "cannot prepare a build");
	journal_note(record->incarnation, job.label, heading);
	if ((service_has_dockerfile(service) ? make_image : make_source)(&job, err) < 0)
		return -1;
	work->builds++;
	return workspace_remove(work->order->data_dir, record->incarnation, err);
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

/* `service` has a Dockerfile or a build of its own, or is NULL for the stack's. */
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
	if (builds_have(data_dir, record, service) ||
	    (!service_has_dockerfile(service) && storage_has_copy(data_dir, record, service)))
		return 0;
	if (make_entry(work, service, err) == 0)
		return 0;
	build_clear(work, &ignored);
	return -1;
}

static int obtain_image(struct work *work, const struct service *service, struct error *err)
{
	scoped(error) ignored = { 0 };

	if (build_image_check_grant(service, err) < 0 || obtain(work, service, err) < 0)
		return -1;
	if (build_image_admit(work, service, err) == 0)
		return images_check_command(work, service, err);
	/* An interrupted provision may have started it, without a note of its base images. */
	if (work->order->kind == ACTION_PROVISION)
		stack_setup_remove(work, &ignored);
	return -1;
}

int build_all(struct work *work, struct error *err)
{
	if (build_clear(work, err) < 0 || obtain(work, NULL, err) < 0)
		return -1;
	list_each (service, &work->record->release->spec->services) {
		if (service_has_dockerfile(service) && obtain_image(work, service, err) < 0)
			return -1;
		if (service_build(work->record->release->spec, service) == &service->build &&
		    obtain(work, service, err) < 0)
			return -1;
	}
	return 0;
}
