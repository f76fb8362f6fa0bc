#include "node/steps/step_run_now.h"

#include "node/steps/step_once.h"

int step_run_now(struct work *work, struct step *step, const struct units *units, struct error *err)
{
	const struct workload *workload = &step->workload;
	const struct unit *unit = units_find(units, workload->unit);
	bool clear = false;

	if (!step->started) {
		/* A start joins a run that is under way. A restart replaces it. */
		step->started = !step->again && unit->state == UNIT_STARTING &&
				workload_is_current(workload, unit);
		if (!step->started && step_clear(work, unit, &clear, err) < 0)
			return -1;
		return clear ? step_start(work, step, workload->unit, err) : 0;
	}
	if (unit->state == UNIT_STARTING || unit->state == UNIT_STOPPING)
		return 0;
	/* After a success, a cron service's unit is down, and a job's stays loaded. */
	if (unit->state != (workload->timer ? UNIT_DOWN : UNIT_EXITED))
		return step_blame(work, step, "", err);
	step->done = true;
	return workload->timer ? 0 : step_mark_done(work, workload, err);
}
