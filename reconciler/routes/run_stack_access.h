/*
 * Who may look at a run's stacks. No key owns them, since an owner could read their secrets, or
 * make a check pass by hand. Stacks are given by incarnation, and any argument may be NULL.
 */
#pragma once

#include "ledger/ledger.h"

/* The stack is or was one of any run. */
bool run_stack_exists(const struct ledger *ledger, const char *stack);
/* The stack is or was one of a run that the key has started. */
bool run_stack_is_of_key(const struct ledger *ledger, const char *stack, const char *key_id);
/* The stack is a fork that a persona has made in the same run as `origin`, which is no fork. */
bool run_stack_is_fork_of(const struct ledger *ledger, const char *stack, const char *origin);
