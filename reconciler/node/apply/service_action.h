/* `paddock service`: starts, stops or restarts the instances of one service. */
#pragma once

#include "node/prepare/work.h"

int service_action(struct work *work, struct error *err);
