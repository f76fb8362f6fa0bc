/* How a root worker carries out one order, from start to end, in blocking code. */
#pragma once

#include "model/order.h"
#include "node/prepare/work.h"

/*
 * Enters the host (see host_enter()), carries the order out, and fills the outcome. Every step can
 * be repeated, so an order that was interrupted is finished by running it again.
 */
void apply(const struct order *order, apply_progress *progress, struct outcome *outcome);
