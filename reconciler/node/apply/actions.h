/* What each kind of action does on the machine. The larger ones have files of their own. */
#pragma once

#include "node/prepare/work.h"

/* Carries out the order, and fills in the outcome's summary. The caller has entered the host. */
int action_carry_out(struct work *work, struct error *err);
