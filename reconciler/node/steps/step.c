#include "node/steps/step.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "node/prepare/images.h"
#include "node/services/cause.h"
#include "node/storage/storage.h"
#include "node/systemd/unit_name.h"

void step_release(struct step *step)
{
	task_free(take(step->check));
	probe_free(take(step->probe));
	free(take(step->unready_reason));
	free(take(step->waiting_for));
	cap_watch_release(&step->caps);
	workload_release(&step->workload);
}

bool step_runs_outdated(const struct step *step, const struct units *units)
{
	const struct unit *unit = units_find(units, step->workload.unit);

	return step->kind == STEP_SERVE && unit_is_running(unit) &&
	       (!workload_is_current(&step->workload, unit) || (step->again && !step->started));
}

int step_clear(struct work *work, const struct unit *unit, bool *clear, struct error *err)
{
	*clear = unit->state == UNIT_DOWN || unit->state == UNIT_FAILED;
	if (unit->state == UNIT_DOWN || unit->state == UNIT_STOPPING)
		return 0;
	work->units_changed = true;
	if (unit->state == UNIT_FAILED)
		return unit_reset_failed(work->host, unit->name, err);
	if (unit_stop(work->host, unit->name, err) < 0)
		return -1;
	failpoint("converge.service-stopped");
	return 0;
}

/*
 * Only jobs and `init` commands get a watch, since it holds descriptors and a stack may have
 * thousands of replicas.
 */
static void watch_caps(struct work *work, struct step *step)
{
	const struct record *record = work->record;
	owned(char) slice = unit_name_of_replica_slice(record->name, record->release->spec->parent,
						       step->workload.service->name,
						       step->workload.replica, step->workload.slot);

	cap_watch_release(&step->caps);
	if (step->kind == STEP_ONCE || step->kind == STEP_RUN_NOW)
		cap_watch_start(&step->caps, work->host, slice);
}

int step_start(struct work *work, struct step *step, const char *unit, struct error *err)
{
	owned(char) subject = workload_subject(&step->workload);
	owned(char) source = storage_source_path(work->order->data_dir, work->record,
						 step->workload.service);
	bool timer = text_equal(unit, step->workload.timer);

	/*
	 * A run that is under way, or the instance that still serves, may be using the same root.
	 */
	if (images_mount(work, step->workload.service, step->workload.replica,
			 !timer && !step->replaces, err) < 0)
		return -1;
	watch_caps(work, step);
	if ((timer ? workload_schedule(work->host, &step->workload, source, err) :
		     workload_start(work->host, &step->workload, source, err)) < 0)
		return error_wrap(err, "cannot start %s", subject);
	step->started = work->units_changed = true;
	failpoint("converge.service-started");
	return 0;
}

int step_blame(struct work *work, const struct step *step, const char *remark, struct error *err)
{
	const struct workload *workload = &step->workload;
	owned(char) subject = workload_subject(&step->workload);
	struct unit_process process;

	if (unit_process(work->host, workload->unit, &process, err) < 0)
		return -1;
	if (!process.started_ms)
		return error_set(err, FAULT_TRANSIENT,
				 "%s was stopped from outside, or systemd could not start it",
				 subject);
	if (process.pid)
		return work_blame(work, workload->label, err, "%s exited%s", subject, remark);

	const struct failed_unit failed = { workload->unit, process.status,
					    step->caps.count > 0 ? &step->caps : NULL };
	owned(char) cause = cause_of_failure(work->host, &failed);
	const struct task_end end = { .status = process.status,
				      .signal = process.signal,
				      .timed_out = process.timed_out,
				      .cause = cause };
	owned(char) how = work_describe_end(&end, workload->service->timeout_s);

	return work_blame(work, workload->label, err, "%s %s%s", subject, how, remark);
}
