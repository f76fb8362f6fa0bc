/* The step of a cron service: it sets the timer, unless that is set as it should be. */
#pragma once

#include "node/steps/step.h"

int step_schedule(struct work *work, struct step *step, const struct units *units,
		  struct error *err);
