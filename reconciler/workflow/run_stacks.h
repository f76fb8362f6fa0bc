/*
 * The stacks that are requested for a run: the one for its turns, those of its checks, and the
 * forks that personas make. They end with the run. Each is known by its request's id, since anyone
 * may request a name that has become free.
 */
#pragma once

#include "workflow/next.h"
#include "workflow/parts.h"

/* Notes a request that has just been committed. The caller stores the run in the same flush. */
void run_stacks_add(const struct workflow_parts *parts, struct run *run, const char *stack,
		    bool is_fork);
/* Notes the incarnations that the stacks have been given, by which their logs are kept. */
void run_stacks_observe(const struct workflow_parts *parts, struct run *run);

/* The ledger's request of that name if it is the run's, or NULL. */
const struct stack_request *run_stacks_request(const struct workflow_parts *parts,
					       const struct run *run, const char *stack);
enum run_stack_state run_stacks_state(const struct workflow_parts *parts, const struct run *run,
				      const char *stack);
/* What a busy stack waits for, for the caller to free. */
char *run_stacks_describe_wait(const struct workflow_parts *parts, const char *stack);
const char *run_stacks_why_failing(const struct record *record);

/* Each does nothing to a stack that is gone. */
void run_stacks_withdraw(const struct workflow_parts *parts, const struct run *run,
			 const char *stack, const char *why);
void run_stacks_withdraw_forks(const struct workflow_parts *parts, const struct run *run,
			       const char *why);
void run_stacks_withdraw_all(const struct workflow_parts *parts, const struct run *run,
			     const char *why);
