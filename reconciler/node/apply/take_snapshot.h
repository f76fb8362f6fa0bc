/* `paddock snapshot`: copies a running stack's state as it is at one instant. */
#pragma once

#include "node/prepare/work.h"

/* Takes the order's snapshot, and fills the outcome's summary. */
int take_snapshot(struct work *work, struct error *err);
