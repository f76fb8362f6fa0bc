/*
 * The step of a long-running service: it starts the service unless that is up to date, and waits
 * until it is ready.
 */
#pragma once

#include "node/steps/step.h"

int step_serve(struct work *work, struct step *step, const struct units *units, struct error *err);
