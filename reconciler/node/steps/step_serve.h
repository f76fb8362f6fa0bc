/* The step of a long-running service: start it unless it runs as it should, and see it ready. */
#pragma once

#include "node/steps/step.h"

int step_serve(struct work *work, struct step *step, const struct units *units, struct error *err);
