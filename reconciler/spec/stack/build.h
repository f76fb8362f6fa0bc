/* The `build` key, of a stack or of a service. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_build; /* struct build */

/* Reports each build that has no source to work on. `root` is what the stack was read from. */
void build_check_sources(struct report *report, const struct yaml_node *root,
			 const struct stack *stack);

/*
 * The build whose result a service (NULL: the stack itself) sees at /src, or NULL:
 * its own, or else the stack's if it has the stack's source.
 */
const struct build *service_build(const struct stack *stack, const struct service *service);
bool stack_has_build(const struct stack *stack);
/* Adds what any of the stack's builds may reach, each entry once. */
void stack_build_egress(const struct stack *stack, struct strings *into);
