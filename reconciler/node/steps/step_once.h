/*
 * The step of what must not run twice by accident: a job, once per fingerprint,
 * and an `init` or `on_clone`, once in the life of the state. The unit outlives an executor
 * and keeps its result; a marker outlives the host and keeps the rest.
 */
#pragma once

#include "node/steps/step.h"

int step_once(struct work *work, struct step *step, const struct units *units, struct error *err);

/* Records that the workload's job needs no run in its present version. */
int step_mark_done(struct work *work, const struct workload *workload, struct error *err);
/* Tells whether the workload's last run, of whichever version, is recorded as a success. */
int step_is_marked_done(struct work *work, const struct workload *workload, bool *done,
			struct error *err);
/* Records how a job or an `init` ended, if it has; stopping its unit would lose that. */
int step_settle(struct work *work, const struct workload *workload, struct error *err);
