/* The `env` key: variables as a mapping, or as a list of NAME=VALUE. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

#define VARIABLE_PATTERN "^(?!PADDOCK_)[A-Za-z_][A-Za-z0-9_.-]*"

extern const struct type type_env; /* struct pairs, with the values as written */

/* The name of the variable that has a published service's URL, for the caller to free. */
char *env_url_variable(const char *service);
/* The same for the address of a gateway. */
char *env_gateway_variable(const char *gateway);
/* Adds, with an empty value, each PADDOCK_GATEWAY_* that a variable of the stack refers to. */
void env_list_gateway_references(const struct stack *stack, struct pairs *variables);
/* Adds those of Paddock's own variables that a ${NAME} may name in the stack, each as empty. */
void env_list_own_variables(const struct stack *stack, struct pairs *variables);

/*
 * A value as a process sees it, for the caller to free: each ${NAME} replaced from
 * `values` (name -> value, or NULL), and each $${ by ${. What is put in is not read again.
 */
char *env_expand(const char *written, const struct pairs *values);
/* The first NAME of a ${NAME} that is no key of `known`, for the caller to free; or NULL. */
char *env_missing_name(const char *written, const struct pairs *known);

/* Whether a variable that ${NAME} can refer to may have this name. A failure is FAULT_INPUT. */
int env_check_name(const char *name, struct error *err);
/* A new reference to the same variables as a mapping. What is malformed stays as it is. */
struct yaml_node *env_as_mapping(const struct yaml_node *env);
