/* `paddock service`: starts, stops or restarts the instances of one service. */
#pragma once

#include "node/apply/work.h"

int control_service(struct work *work, struct error *err);
