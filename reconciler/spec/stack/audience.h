/*
 * The keys `access` and `children.access`: whom the front lets into a stack.
 *
 * Without `access`, a lasting stack is public and a temporary one is private. A child gets the
 * `children.access` that applies to it written in, so a stack's own spec always says enough.
 * front_cutters.h keeps a stack from being more public than it is allowed to be.
 */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_audience; /* enum audience */

/* On a host with a front, a visitor needs a pass or a token. */
bool stack_is_private(const struct stack *stack);
/* Gives a child without `access` that of the `children` which admit it. */
void audience_assign(struct stack *draft, const struct children *children);
