/* Waits for temporary stacks to start, for the commands that request them. */
#pragma once

#include "cli/cli.h"

/* These take one stack of a status. One that waits or is being provisioned has not failed. */
bool startup_has_failed(const json_t *stack);
bool startup_has_expired(const json_t *stack);
void startup_show_failure(const struct invocation *cli, const json_t *stack);

/*
 * Keeps the stacks of a status up to date until none is starting any more, or one has expired.
 * It says on standard error which must wait their turn. A stack that is gone is an error.
 */
int startup_await(const struct invocation *cli, const json_t *stacks, struct error *err);
/*
 * For the answer to a request: prints its stacks' names, or the JSON, and returns the exit status.
 * With `waits` it calls startup_await() first.
 */
int startup_show_new(const struct invocation *cli, const json_t *reply, bool waits,
		     struct error *err);
