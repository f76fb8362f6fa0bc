/* The services of a stack share one network, so each host name and each port has one owner. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

/* `root` is the mapping that the stack was read from. The stack may have other problems. */
void address_checks_run(const struct field_context *context, const struct yaml_node *root,
			const struct stack *stack);
