/*
 * The keys `access` and `children.access`: whom the front lets into a stack.
 *
 * Without `access`, a lasting stack is public and a temporary one is private. A child that is
 * allowed to be public gets `access: public` written in (see bounds.h), so a stack's own spec
 * always says enough.
 */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_audience; /* enum audience */

/* On a host with a front, a visitor needs a pass or a token. */
bool stack_is_private(const struct stack *stack);
