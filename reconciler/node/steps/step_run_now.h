/* The step of a job or a cron service that a user has asked to run, until the run has ended. */
#pragma once

#include "node/steps/step.h"

int step_run_now(struct work *work, struct step *step, const struct units *units,
		 struct error *err);
