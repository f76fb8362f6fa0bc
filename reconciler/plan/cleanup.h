/* Plans the removal of the snapshots and the checkpoints that a stack need no longer keep. */
#pragma once

#include "plan/stack_view.h"

void cleanup_plan(const struct stack_view *view);
