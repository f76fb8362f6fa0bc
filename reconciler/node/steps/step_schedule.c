#include "node/steps/step_schedule.h"

#include "base/text.h"
#include "node/prepare/images.h"
#include "node/storage/builds.h"
#include "node/storage/storage.h"
#include "spec/stack/build.h"

/* The timer stays as it is set, and a run that is under way goes on. */
static int update_runs(struct work *work, const struct workload *workload, struct error *err)
{
	owned(char) source = storage_source_path(work->order->data_dir, work->record,
						 workload->service);

	if (images_mount(work, workload->service, workload->replica, false, err) < 0 ||
	    workload_define_runs(work->host, workload, source, err) < 0)
		return error_wrap(err, "cannot update service '%s'", workload->label);
	return 0;
}

/*
 * A run that is under way goes on in the version that it began with. The update waits for it only
 * if it has an image that the update drops, since that image's files would be removed under it.
 */
static bool must_await_run(const struct record *record, const struct service *service)
{
	const struct service *before = record->fallback ? stack_service(record->fallback->spec,
									service->name) :
							  NULL;

	if (service_has_dockerfile(before))
		return !builds_keep_image(record->fallback, before, record->release);
	return before && before->image && !stack_uses_image(record->release->spec, before->image);
}

int step_schedule(struct work *work, struct step *step, const struct units *units,
		  struct error *err)
{
	const struct workload *workload = &step->workload;
	const struct unit *timer = units_find(units, workload->timer);
	const struct unit *run = units_find(units, workload->unit);
	bool timer_clear = false, run_clear = true;

	if (timer->state == UNIT_STARTING)
		return 0;
	step->done = timer->state == UNIT_UP && workload_is_current(workload, timer);
	if (step->done)
		return step->started ? 0 : update_runs(work, workload, err);
	if (step->started)
		return error_set(err, FAULT_TRANSIENT,
				 "systemd did not set the timer of service '%s'", workload->label);
	if (step_clear(work, timer, &timer_clear, err) < 0)
		return -1;
	if (unit_is_running(run) && must_await_run(work->record, workload->service)) {
		text_move(&step->waiting_for, text_format("an earlier run of %s", workload->label));
		return 0;
	}
	if (run->state == UNIT_FAILED && !workload_is_current(workload, run) &&
	    step_clear(work, run, &run_clear, err) < 0)
		return -1;
	return timer_clear && run_clear ? step_start(work, step, workload->timer, err) : 0;
}
