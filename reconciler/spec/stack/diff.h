/* What differs between two specs, worked out from the same tables that read them. */
#pragma once

#include "spec/stack/stack.h"

/*
 * Adds the keys in which a service differs, such as "command" or "env.LOG_LEVEL",
 * counting what it takes from its stack. Values are never named. A key goes to
 * `restarting` if a running process must be replaced for it, and else to `quiet`.
 */
void service_diff(const struct stack *old_stack, const struct service *old_service,
		  const struct stack *new_stack, const struct service *new_service,
		  struct strings *restarting, struct strings *quiet);

/* A digest of exactly the keys that count as restarting, for the caller to free. */
char *service_digest(const struct stack *stack, const struct service *service);

/* Adds the stack's own keys that differ, such as "verify.health", apart from `services`. */
void stack_diff(const struct stack *old_stack, const struct stack *new_stack, struct strings *keys);
