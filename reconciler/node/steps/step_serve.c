#include "node/steps/step_serve.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "node/network/listeners.h"
#include "node/services/instances.h"
#include "node/services/on_failure.h"
#include "node/storage/storage.h"
#include "node/systemd/journal.h"

enum {
	STAY_UP_MS = 300, /* a service with nothing to probe is ready after this long */
	CHECK_PAUSE_MS = 100,
	CHECK_TIMEOUT_S = 30,
	ANSWER_WAIT_MS = 10000,
	LINES_SEARCHED = 50,
};

static int start_check(struct work *work, struct step *step, struct error *err)
{
	const struct service *service = step->workload.service;
	owned(char) source = storage_source_path(work->order->data_dir, work->record, service);
	owned(char) label = text_format("%s/ready", service->name);
	const struct task_request request = { .record = work->record,
					      .service = service,
					      .replica = step->workload.replica,
					      .port = workload_overlaps(&step->workload) ?
							      step->workload.port :
							      0,
					      .argv = &service->ready.command.argv,
					      .source = source,
					      .label = label,
					      .repeated = true,
					      .timeout_s = CHECK_TIMEOUT_S };

	if (!step->unready_reason)
		step->unready_reason = text_copy("its ready command did not finish");
	return task_start(work->host, &request, &step->check, err);
}

static int try_command(struct work *work, struct step *step, struct error *err)
{
	struct task_end end;

	if (!step->check)
		return clock_left_ms(step->next_check_ms) > 0 ? 0 : start_check(work, step, err);
	if (task_poll(step->check, &end, err) < 0)
		return -1;
	if (!end.ended)
		return 0;

	owned(char) how = work_describe_end(&end, CHECK_TIMEOUT_S);

	task_free(take(step->check));
	text_move(&step->unready_reason, text_format("its ready command %s", how));
	step->next_check_ms = clock_monotonic_ms() + CHECK_PAUSE_MS;
	step->checked = end.status == 0 && !end.timed_out;
	return 0;
}

static int try_port(struct step *step, struct error *err)
{
	const struct workload *workload = &step->workload;

	if (!step->probe)
		step->probe = probe_new(step->process.pid, workload->port,
					workload->service->ready.http, ANSWER_WAIT_MS);
	if (probe_advance(step->probe, &step->done, err) < 0)
		return -1;
	text_set(&step->unready_reason, probe_failure(step->probe));
	return 0;
}

static bool has_been_ready(const struct record *record, const struct service *service)
{
	const struct release *last = record_is_proven(record) ? record->release : record->fallback;
	const struct service *then = last ? stack_service(last->spec, service->name) : NULL;

	if (!then)
		return false;

	owned(char) old = release_fingerprint(last, then);
	owned(char) new = release_fingerprint(record->release, service);

	return text_equal(old, new);
}

/*
 * A ready command can pass although the service listens where its published port does not lead.
 * That fails a new version only: one that has been ready must still come back after a reboot or a
 * rollback.
 */
static bool may_be_out_of_reach(const struct work *work, const struct step *step)
{
	const struct service *service = step->workload.service;

	/* The command may have asked the service's port, where the instance before it answers. */
	if (workload_overlaps(&step->workload))
		return true;
	return service->publish.on && !has_been_ready(work->record, service) &&
	       listeners_are_elsewhere(step->process.pid, service->port);
}

static int try_ready(struct work *work, struct step *step, struct error *err)
{
	const struct service *service = step->workload.service;

	if (service->ready.command.argv.count > 0) {
		if (!step->checked && try_command(work, step, err) < 0)
			return -1;
		if (step->checked && may_be_out_of_reach(work, step))
			return try_port(step, err);
		step->done = step->checked;
		return 0;
	}
	if (service->port)
		return try_port(step, err);
	step->done = clock_left_ms(step->process.started_ms + STAY_UP_MS) == 0;
	return 0;
}

static char *explain_own_port(const struct workload *workload)
{
	return text_format("; with 'deploy: overlap' it must listen on $PORT, which was %u, since "
			   "Paddock listens on port %u itself",
			   workload->port, workload->service->port);
}

static bool find_port_in_use(const struct journal_line *line, void *found)
{
	*(bool *)found = strcasestr(line->text, "already in use") ||
			 strcasestr(line->text, "address in use") ||
			 strcasestr(line->text, "connection in use") ||
			 strstr(line->text, "EADDRINUSE");
	return !*(bool *)found;
}

/* A program that binds the service's port itself fails for that, and nearly always says so. */
static bool seems_to_ignore_own_port(const struct work *work, const struct workload *workload)
{
	const struct journal_query query = {
		.data_dir = work->order->data_dir,
		.incarnation = work->record->incarnation,
		.label = workload->service->name,
		.since_us = clock_now_us() - work_elapsed_ms(work) * 1000,
		.last = LINES_SEARCHED,
	};
	scoped(error) ignored = { 0 };
	bool found = false;

	if (workload->service->deploy == DEPLOY_OVERLAP)
		journal_read(&query, find_port_in_use, &found, &ignored);
	return found;
}

static int blame_exit(struct work *work, const struct step *step, struct error *err)
{
	owned(char) hint = seems_to_ignore_own_port(work, &step->workload) ?
				   explain_own_port(&step->workload) :
				   NULL;
	owned(char) remark = text_format(" before it was ready%s", hint ? hint : "");

	return step_blame(work, step, remark, err);
}

static int blame_unready(struct work *work, const struct step *step, struct error *err)
{
	const struct workload *workload = &step->workload;
	bool refused = step->probe && !probe_has_connected(step->probe);
	owned(char) instead = refused ? listeners_explain(step->process.pid,
							  work->record->release->spec,
							  workload->port) :
					NULL;
	owned(char) hint = refused && workload->service->deploy == DEPLOY_OVERLAP ?
				   explain_own_port(workload) :
				   NULL;

	return work_blame(work, workload->label, err,
			  "service '%s' was not ready after %lld s: %s%s%s", workload->label,
			  (long long)workload->service->timeout_s,
			  step->unready_reason ? step->unready_reason : "it did not start",
			  instead ? instead : "", hint ? hint : "");
}

/* Notes the service's process. `replaced` tells whether systemd has restarted it since. */
static int note_process(struct work *work, struct step *step, bool *replaced, struct error *err)
{
	struct unit_process now = { 0 };

	if (unit_process(work->host, step->workload.unit, &now, err) < 0)
		return -1;
	*replaced = step->process.pid && now.pid != step->process.pid;
	step->process = now;
	return 0;
}

/* Only a service with `restart: on-failure` stays in this state. */
static bool has_finished(const struct unit *unit)
{
	return unit->state == UNIT_EXITED;
}

/* systemd is asked for the process only twice: before the first probe, and after the last. */
static int await_ready(struct work *work, struct step *step, const struct unit *unit,
		       struct error *err)
{
	bool up = unit->state == UNIT_UP, replaced = false;

	if (has_finished(unit)) {
		step->done = true;
		return 0;
	}
	if (up && !step->process.pid && note_process(work, step, &replaced, err) < 0)
		return -1;
	if (up && step->process.pid && try_ready(work, step, err) < 0)
		return -1;
	if (step->done && note_process(work, step, &replaced, err) < 0)
		return -1;
	/* It has ended since the units were listed, and the next listing tells how. */
	if (replaced && !step->process.pid &&
	    step->workload.service->restart == RESTART_ON_FAILURE) {
		step->done = false;
		work->units_changed = true;
		return 0;
	}
	if (replaced || (!up && unit->state != UNIT_STARTING && unit->state != UNIT_STOPPING))
		return blame_exit(work, step, err);
	if (!step->done)
		return clock_left_ms(step->deadline_ms) > 0 ? 0 : blame_unready(work, step, err);
	/* A server that takes one connection at a time would go on waiting for the probe's. */
	probe_free(take(step->probe));
	return instances_confirm(work->record->name, step->workload.unit, err);
}

int step_serve(struct work *work, struct step *step, const struct units *units, struct error *err)
{
	struct workload *workload = &step->workload;
	const struct unit *unit = units_find(units, workload->unit);
	bool clear = false;

	if (step->deadline_ms)
		return await_ready(work, step, unit, err);

	bool keep = !step->again && workload_is_current(workload, unit) &&
		    (unit->state == UNIT_UP || unit->state == UNIT_STARTING || has_finished(unit));

	if (!keep && step_clear(work, unit, &clear, err) < 0)
		return -1;
	if (keep || clear)
		step->deadline_ms = clock_monotonic_ms() + workload->service->timeout_s * 1000;
	if (keep && instances_adopt(work->record->name, workload->unit, &workload->port, err) < 0)
		return -1;
	if (keep)
		return await_ready(work, step, unit, err);
	if (!clear)
		return 0;
	if (on_failure_prepare(work->order, work->record, workload->service, workload->replica,
			       step->again, err) < 0)
		return -1;
	return step_start(work, step, workload->unit, err);
}
