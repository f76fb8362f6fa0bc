#include "node/steps/step_rollback.h"

#include "base/text.h"
#include "model/layout.h"
#include "node/steps/step_once.h"
#include "node/storage/storage.h"

/* The job is marked as done, so that no later repair runs it again. */
int step_skip_job(struct work *work, struct step *step, const struct units *units,
		  struct error *err)
{
	const struct unit *unit = units_find(units, step->workload.unit);

	/* A job of the failed release is left to end, as in step_once(). */
	if (unit->state == UNIT_STARTING)
		return 0;
	step->done = workload_is_current(&step->workload, unit);
	if (!step->done && step_clear(work, unit, &step->done, err) < 0)
		return -1;
	return step->done ? step_mark_done(work, &step->workload, err) : 0;
}

/* A job has no marker if `recreate` has emptied the state, and then even a rollback runs it. */
int step_job_in_rollback(struct work *work, struct step *step, const struct units *units,
			 struct error *err)
{
	owned(char) name = text_format(MARKER_OF_JOB "%s", step->workload.service->name);
	owned(char) marker = NULL;

	if (marker_read(work->order->data_dir, work->record, name, &marker, err) < 0)
		return -1;
	step->kind = marker ? STEP_SKIP_JOB : STEP_ONCE;
	return marker ? step_skip_job(work, step, units, err) : step_once(work, step, units, err);
}
