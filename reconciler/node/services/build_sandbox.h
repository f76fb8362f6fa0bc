/*
 * The sandbox that a build runs in. It shares only the caps and the expiry with its stack, and has
 * a user, a holder and a proxy of its own. Nothing in it tells which stack or commit it is
 * for, since other stacks may use the result. Enter the host first.
 */
#pragma once

#include "node/services/task.h"

/*
 * Starts the build of a service (NULL: of the stack itself) in the workspace of
 * storage/workspace.h. The stack's sandbox must be prepared, and any earlier build's sandbox
 * removed.
 */
int build_sandbox_start(struct host *host, const struct record *record,
			const struct service *service, const char *label, struct task **out,
			struct error *err);
/* Ends whatever runs in it, and removes it. Succeeds if there is none. */
int build_sandbox_remove(struct host *host, const struct record *record, struct error *err);
