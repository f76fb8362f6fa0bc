/* The rules that hold between the services of a stack. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/positions.h"

/* `root` is the mapping that the stack was read from. The stack may have other problems. */
void cross_check_services(const struct field_context *context, const struct yaml_node *root,
			  const struct stack *stack);
