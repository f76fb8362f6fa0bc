/*
 * Turns the plan, and the actions that users ask for, into operations: one at a time for each
 * stack, and a bounded number at once.
 *
 * Lasting stacks and temporary ones each have their own share of executors, so neither kind waits
 * for the other. Each share has some more that are kept for removals and restrictions.
 */
#pragma once

#include "desired/tracker.h"
#include "plan/plan.h"
#include "scheduler/operation.h"

/* All of the arguments must outlive it. */
struct scheduler *scheduler_new(struct loop *loop, const struct setup *setup, struct ledger *ledger,
				struct node *node, const struct tracker *tracker,
				struct github_tokens *tokens);
/* Ends the operations under way as interrupted. */
void scheduler_free(struct scheduler *scheduler);

/* Plans, commits the starts and outcomes in one flush, and launches what that allows. */
void scheduler_pass(struct scheduler *scheduler);

/* Takes a user's action, to run when its stack is free. Replies with operation_to_json(). */
void scheduler_submit(struct scheduler *scheduler, struct action *action, struct reply reply);
/* Ends the back-off of an idle stack (NULL: of all); with `retry`, also tries what failed again. */
void scheduler_hurry(struct scheduler *scheduler, const char *stack, bool retry);
/* As with `retry`, but a job that was interrupted does not run again. */
void scheduler_retry_failed(struct scheduler *scheduler, const char *stack);
/* Looks at all disks now, and counts a stack (NULL: all) as unsettled until it is observed anew. */
void scheduler_observe_again(struct scheduler *scheduler, const char *stack);
/* Looks now for what crashes have left behind. The next pass removes it. */
int scheduler_sweep(struct scheduler *scheduler, struct error *err);
/* Adds the stacks that such a look would find, and changes nothing. */
int scheduler_find_leftovers(const struct scheduler *scheduler, struct strings *names,
			     struct error *err);

/* What the planner would be given now. It borrows everything, so use it at once. */
struct situation scheduler_situation(const struct scheduler *scheduler);
/* The operation under way on a stack, or NULL. */
const struct operation *scheduler_operation(const struct scheduler *scheduler, const char *stack);
/* The step that the last pass planned for a stack and that has to wait for another, or NULL. */
const struct action *scheduler_deferred(const struct scheduler *scheduler, const char *stack);
/* The stack whose build this stack's next step waits for, or NULL. */
const char *scheduler_awaited_builder(const struct scheduler *scheduler, const char *stack);
/* As of the last pass, nothing is under way, planned or unknown for the stack (NULL: for any). */
bool scheduler_is_settled(const struct scheduler *scheduler, const char *stack);
/* The operations that the last pass finished: record_key() -> operation_to_json(). */
const struct map *scheduler_ended(const struct scheduler *scheduler);
/* The directories of data that no record accounts for. Paddock never touches them. */
const struct strings *scheduler_unrecorded_data(const struct scheduler *scheduler);
