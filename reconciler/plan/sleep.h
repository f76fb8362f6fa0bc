/*
 * Decides when a stack with `sleep` falls asleep and wakes. Whether it sleeps is observed on the
 * machine, and is no part of its record.
 */
#pragma once

#include "plan/stack_view.h"

/* Returns true if the stack is asleep and wanted, so that nothing else is planned for it. */
bool sleep_plan_waking(const struct stack_view *view);
/* For a stack that needs nothing else. */
void sleep_plan_falling_asleep(const struct stack_view *view);
