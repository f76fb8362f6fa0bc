/* Decides when a new stack may start: it needs room, and a child needs its parent's snapshot. */
#pragma once

#include "plan/stack_view.h"

/*
 * Plans for every declared stack that has not started, and for every one that is suspended. Call
 * it after the recorded stacks have been planned.
 */
void admission_plan(const struct situation *situation, struct plan *plan);
