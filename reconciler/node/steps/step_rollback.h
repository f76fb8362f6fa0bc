/*
 * The steps of a job in a rollback. The earlier release has run its jobs, so they do not run again.
 */
#pragma once

#include "node/steps/step.h"

/* Decides between step_skip_job() and step_once(), and becomes that kind of step. */
int step_job_in_rollback(struct work *work, struct step *step, const struct units *units,
			 struct error *err);
/* Removes the unit of the failed release's job, and marks the job as done. */
int step_skip_job(struct work *work, struct step *step, const struct units *units,
		  struct error *err);
