/*
 * The step of a command that must not run twice by accident. A job runs once for each fingerprint,
 * and an `init` or `on_clone` once in the life of the state.
 *
 * The unit keeps the result if the worker dies, and a marker on the disk keeps it if the host does.
 */
#pragma once

#include "node/steps/step.h"

int step_once(struct work *work, struct step *step, const struct units *units, struct error *err);

/* Records that the workload's job needs no run in its present version. */
int step_mark_done(struct work *work, const struct workload *workload, struct error *err);
/* Tells whether the workload's last run, of whichever version, is recorded as a success. */
int step_is_marked_done(struct work *work, const struct workload *workload, bool *done,
			struct error *err);
/*
 * Records the result of a job or an `init` that has ended. Call it before stopping the unit, which
 * loses the result.
 */
int step_record_result(struct work *work, const struct workload *workload, struct error *err);
/* Waits until no job, `init` or `on_clone` of the stack is running, and records their results. */
int step_await_runs(struct work *work, struct error *err);
