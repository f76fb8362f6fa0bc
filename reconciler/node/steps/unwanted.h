/* Stopping the units of a stack that no step wants, before the steps are taken. */
#pragma once

#include "node/steps/steps.h"

/* It also chooses the steps' slots, since an instance that still serves has to stay for now. */
int unwanted_remove(struct work *work, struct steps *steps, struct error *err);
