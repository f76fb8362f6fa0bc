/* What an executor does: one order, from top to bottom, in blocking code. */
#pragma once

#include "model/order.h"
#include "node/prepare/work.h"

/*
 * Carries the order out inside the host (see host_enter()) and fills the outcome.
 * Every step can be taken twice, so to recover from a kill is to run it again.
 */
void apply(const struct order *order, apply_progress *progress, struct outcome *outcome);
