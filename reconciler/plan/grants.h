/* What a stack may reach or hold after a change that it could not before. */
#pragma once

#include "spec/stack/stack.h"

/* Adds one line for each, with names and never values. `before` is NULL for a new stack. */
void grants_between(const struct stack *before, const struct stack *after, struct strings *into);
