/* Lists the grants that a change of a spec adds, so that a reviewer sees them. */
#pragma once

#include "spec/stack/stack.h"

/* Adds one line for each, with names and never values. `before` is NULL for a new stack. */
void grants_between(const struct stack *before, const struct stack *after, struct strings *into);
