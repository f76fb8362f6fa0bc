/* A service's `dockerfile`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_dockerfile; /* struct dockerfile */

/* Adds the names of the services that have a Dockerfile. */
void dockerfile_list_services(const struct stack *stack, struct strings *into);
/*
 * Gives each of these services a Dockerfile, and adds those that the stack lacks. It is for a stack
 * that only stands for a parent's bounds, after stack_stub_root_services().
 */
void dockerfile_stub_services(struct stack *stub, const struct strings *names);
