/* The step of a run that pushes its branch, so that people can follow it. */
#pragma once

#include "workflow/step.h"

/* The remote has not been offered the run's newest commit yet. */
bool push_step_is_due(const struct run_step *step);
int push_step_start(struct run_step *step, struct error *err);
