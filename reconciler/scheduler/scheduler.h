/*
 * Turns the plan, and what users ask for, into operations: one at a time for each
 * stack, and a bounded number at once. Lasting stacks have executors that temporary ones cannot
 * take, and both have some that are kept for removals and restrictions.
 */
#pragma once

#include "scheduler/operation.h"

struct scheduler *scheduler_new(struct daemon *daemon);
/* Ends what is under way as interrupted. */
void scheduler_free(struct scheduler *scheduler);

/* Plans, commits the starts and outcomes in one flush, and launches what that allows. */
void scheduler_pass(struct scheduler *scheduler);

/* Takes a user's action, to run when its stack is free. Replies with operation_to_json(). */
void scheduler_submit(struct scheduler *scheduler, struct action *action, struct reply reply);
/* Ends the back-off of an idle stack (NULL: of all); with `retry`, also tries what failed again. */
void scheduler_hurry(struct scheduler *scheduler, const char *stack, bool retry);

/* The operation under way on a stack, or NULL. */
const struct operation *scheduler_operation(const struct scheduler *scheduler, const char *stack);
/* The step that the last pass planned for a stack and that has to wait, or NULL. */
const struct action *scheduler_deferred(const struct scheduler *scheduler, const char *stack);
/* The stack for whose build that one's next step waits, or NULL. */
const char *scheduler_awaited_builder(const struct scheduler *scheduler, const char *stack);
/* As of the last pass, nothing is under way, planned or unknown for the stack (NULL: for any). */
bool scheduler_is_settled(const struct scheduler *scheduler, const char *stack);
