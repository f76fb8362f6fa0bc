#include "node/steps/step_once.h"

#include <signal.h>

#include "base/digest.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/storage/missing.h"
#include "node/storage/storage.h"
#include "node/systemd/unit_name.h"

#define MARKER_VERSION "2"

enum run_state {
	RUN_NEVER,
	RUN_ANNOUNCED, /* systemd may or may not have been asked */
	RUN_STARTED,
	RUN_DONE,
	RUN_FAILED,
	RUN_INTERRUPTED,
};

static const char *const state_names[] = {
	[RUN_NEVER] = "never", [RUN_ANNOUNCED] = "announced", [RUN_STARTED] = "started",
	[RUN_DONE] = "done",   [RUN_FAILED] = "failed",	      [RUN_INTERRUPTED] = "interrupted",
};

/* The last run, stored as "VERSION STATE FINGERPRINT COMMAND RELEASE BOOT". */
struct last_run {
	enum run_state state;
	char *fingerprint;
	char *command, *release; /* digests of what it ran, and of the release that started it */
	bool this_boot;
};

static void last_run_release(struct last_run *run)
{
	free(run->fingerprint);
	free(run->command);
	free(run->release);
}

static char *command_digest(const struct workload *workload)
{
	const struct service *service = workload->service;
	owned(char) words =
		strings_join(workload->init ? &service->init.argv : &service->command.argv, "\n");

	return digest_text(words);
}

static char *marker_name(const struct workload *workload)
{
	return text_format("%s%s", workload->init ? MARKER_OF_INIT : MARKER_OF_JOB,
			   workload->service->name);
}

static int read_run(struct work *work, const struct workload *workload, struct last_run *run,
		    struct error *err)
{
	owned(char) name = marker_name(workload);
	owned(char) text = NULL;
	scoped(strings) words = { 0 };

	if (marker_read(work->order->data_dir, work->record, name, &text, err) < 0)
		return -1;
	if (!text)
		return 0;
	strings_split(&words, text, " \n");

	int state = words.count == 6 && text_equal(words.items[0], MARKER_VERSION) ?
			    text_index(words.items[1], state_names, ARRAY_SIZE(state_names)) :
			    -1;

	if (state < 0)
		return error_set(err, FAULT_INPUT, "marker '%s' is damaged, or of another version",
				 name);
	run->state = (enum run_state)state;
	run->fingerprint = text_copy(words.items[2]);
	run->command = text_copy(words.items[3]);
	run->release = text_copy(words.items[4]);
	run->this_boot = text_equal(words.items[5], host_boot_id(work->host));
	return 0;
}

static int write_run(struct work *work, const struct workload *workload, const struct last_run *run,
		     struct error *err)
{
	owned(char) name = marker_name(workload);
	owned(char) text = text_format(MARKER_VERSION " %s %s %s %s %s", state_names[run->state],
				       run->fingerprint, run->command, run->release,
				       host_boot_id(work->host));

	return marker_write(work->order->data_dir, work->record, name, text, err);
}

/* Records a run of the workload as it is now. */
static int mark(struct work *work, const struct workload *workload, enum run_state state,
		struct error *err)
{
	owned(char) command = command_digest(workload);
	const struct last_run run = { .state = state,
				      .fingerprint = workload->fingerprint,
				      .command = command,
				      .release = work->record->release->digest };

	return write_run(work, workload, &run, err);
}

int step_mark_done(struct work *work, const struct workload *workload, struct error *err)
{
	return mark(work, workload, RUN_DONE, err);
}

int step_is_marked_done(struct work *work, const struct workload *workload, bool *done,
			struct error *err)
{
	scoped(last_run) run = { 0 };

	if (read_run(work, workload, &run, err) < 0)
		return -1;
	*done = run.state == RUN_DONE;
	return 0;
}

/* Finds the real state of a run that the marker says is under way. */
static enum run_state real_state_of(const struct last_run *run, const struct unit *unit)
{
	if (!run->this_boot)
		return RUN_INTERRUPTED;
	switch (unit->state) {
	case UNIT_EXITED:
		return RUN_DONE;
	case UNIT_FAILED:
		return RUN_FAILED;
	case UNIT_DOWN:
		return run->state == RUN_ANNOUNCED ? RUN_NEVER : RUN_INTERRUPTED;
	case UNIT_STARTING:
	case UNIT_UP:
	case UNIT_PAUSED:
	case UNIT_STOPPING:
		break;
	}
	return RUN_STARTED;
}

static int record_result(struct work *work, const struct workload *workload,
			 const struct unit *unit, struct last_run *run, struct error *err)
{
	if (run->state != RUN_ANNOUNCED && run->state != RUN_STARTED)
		return 0;
	run->state = real_state_of(run, unit);
	if (run->state == RUN_NEVER || run->state == RUN_STARTED)
		return 0;
	/*
	 * Kills what a job has left in the background. For an `init`, finish() does that by
	 * stopping the unit.
	 */
	if (run->state == RUN_DONE && !workload->init &&
	    unit_signal(work->host, workload->unit, SIGKILL, err) < 0)
		return -1;
	if (write_run(work, workload, run, err) < 0)
		return -1;
	failpoint(workload->init ? "converge.init-recorded" : "converge.job-recorded");
	return 0;
}

int step_record_result(struct work *work, const struct workload *workload, struct error *err)
{
	scoped(units) units = { 0 };
	scoped(last_run) run = { 0 };

	if (read_run(work, workload, &run, err) < 0 ||
	    units_list(work->host, workload->unit, &units, err) < 0)
		return -1;
	return record_result(work, workload, units_find(&units, workload->unit), &run, err);
}

static int await_run(struct work *work, const struct service *service, unsigned replica,
		     struct error *err)
{
	scoped(workload) workload = { 0 };
	bool active = false;

	workload_init(&workload, work->record, service, replica);
	if (unit_await_start(work->host, workload.unit, &active, err) < 0)
		return -1;
	return step_record_result(work, &workload, err);
}

int step_await_runs(struct work *work, struct error *err)
{
	const struct service on_clone = { .name = ON_CLONE_JOB,
					  .type = SERVICE_JOB,
					  .replicas = 1 };

	list_each (service, &work->record->release->spec->services)
		if ((service->init.argv.count > 0 && await_run(work, service, 0, err) < 0) ||
		    (service->type == SERVICE_JOB && await_run(work, service, 1, err) < 0))
			return -1;
	return await_run(work, &on_clone, 1, err);
}

static int report(struct work *work, const struct step *step, const struct unit *unit,
		  const struct last_run *run, struct error *err)
{
	owned(char) subject = workload_subject(&step->workload);

	if (run->state == RUN_FAILED && unit->state == UNIT_FAILED)
		return step_blame(work, step, "", err);
	return work_blame(work, step->workload.label, err, "%s %s; run 'paddock sync --retry'",
			  subject, run->state == RUN_FAILED ? "has failed" : "was interrupted");
}

/* A job's unit stays, to show that it is done. An init's goes before its service starts. */
static int finish(struct work *work, struct step *step, const struct unit *unit, struct error *err)
{
	if (step->workload.init)
		return step_clear(work, unit, &step->done, err);
	step->done = true;
	return 0;
}

/* An `init` prepares the state of a service, which must not be using it meanwhile. */
static int clear_service(struct work *work, const struct service *service,
			 const struct units *units, bool *clear, struct error *err)
{
	scoped(strings) names = { 0 };

	unit_names_of_service(work->record->name, service, &names);
	list_each (name, &names) {
		const struct unit *unit = units_find(units, *name);
		/* A job is not stopped, and its unit is kept, since that holds its result. */
		bool down = unit->state != UNIT_STARTING;

		if (service->type != SERVICE_JOB && step_clear(work, unit, &down, err) < 0)
			return -1;
		*clear = *clear && down;
	}
	return 0;
}

static int begin(struct work *work, struct step *step, const struct units *units, struct error *err)
{
	const struct workload *workload = &step->workload;
	bool clear = false;

	if (step_clear(work, units_find(units, workload->unit), &clear, err) < 0 ||
	    (workload->init && clear_service(work, workload->service, units, &clear, err) < 0))
		return -1;
	if (!clear)
		return 0;
	/*
	 * If the marker was lost since the action began, the job would wrongly seem never to have
	 * run.
	 */
	if (missing_refuse(work->order->data_dir, work->record, err) < 0 ||
	    mark(work, workload, RUN_ANNOUNCED, err) < 0)
		return -1;
	failpoint(workload->init ? "converge.init-announced" : "converge.job-announced");
	if (step_start(work, step, workload->unit, err) < 0 ||
	    mark(work, workload, RUN_STARTED, err) < 0)
		return -1;
	failpoint(workload->init ? "converge.init-started" : "converge.job-started");
	return 0;
}

/*
 * Handles a run of an earlier version that is still under way. It is stopped only if its command
 * has changed. Its source and its environment are shared with other services, and a change to those
 * is not worth a half-done migration.
 */
static int await_or_stop_old_run(struct work *work, struct step *step, const struct unit *unit,
				 const struct last_run *run, struct error *err)
{
	const struct workload *workload = &step->workload;
	owned(char) command = command_digest(workload);
	bool clear = false;

	if (!text_equal(run->command, command))
		return step_clear(work, unit, &clear, err);
	if (stack_service(work->record->release->spec, workload->service->name))
		step->waiting_for =
			text_format("an earlier run of %s ('paddock service stop %s %s' ends it)",
				    workload->label, work->record->name, workload->service->name);
	return 0;
}

/*
 * A failed run is repeated with the next release, since another service may have caused the
 * failure. An interrupted run is half done, so it is repeated only on request.
 */
static bool may_repeat(const struct work *work, const struct step *step, const struct last_run *run)
{
	if (step->started)
		return false;
	if (run->state != RUN_FAILED)
		return work->order->retry;
	return work->order->retry || work->order->repeats_failed ||
	       !text_equal(run->release, work->record->release->digest);
}

int step_once(struct work *work, struct step *step, const struct units *units, struct error *err)
{
	const struct workload *workload = &step->workload;
	const struct unit *unit = units_find(units, workload->unit);
	scoped(last_run) run = { 0 };

	if (read_run(work, workload, &run, err) < 0 ||
	    record_result(work, workload, unit, &run, err) < 0)
		return -1;

	bool same = text_equal(run.fingerprint, workload->fingerprint);
	bool went_wrong = run.state == RUN_FAILED || run.state == RUN_INTERRUPTED;

	text_set(&step->waiting_for, NULL);
	if (run.state == RUN_STARTED)
		return same ? 0 : await_or_stop_old_run(work, step, unit, &run, err);
	if (run.state == RUN_DONE && (same || step->only_once))
		return finish(work, step, unit, err);
	if (went_wrong && same && !may_repeat(work, step, &run))
		return report(work, step, unit, &run, err);
	return begin(work, step, units, err);
}
