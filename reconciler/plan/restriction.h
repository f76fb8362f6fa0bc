/*
 * Keeps each stack within its allowance. What it has beyond that is taken first from both releases
 * of its record, and then from the machine, by an action that runs none of the stack's code.
 */
#pragma once

#include "plan/stack_view.h"

/*
 * Plans a restriction if the stack needs one. It displaces any planned action except a removal.
 * `lack_of_room` says why the stack has to stop and wait, or is NULL.
 */
void restriction_plan(const struct stack_view *view, const char *lack_of_room);
