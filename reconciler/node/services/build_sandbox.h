/*
 * The sandbox of a build. Of its stack's it shares only the caps and the expiry: it has a
 * user, a root, a network and a proxy of its own. Nothing in it tells which stack or commit it
 * is for, since others will use the result. Enter the host first.
 */
#pragma once

#include "node/services/task.h"

/*
 * Starts the build that a service (NULL: the stack itself) sees, in the workspace of layout.h.
 * The stack's sandbox must be prepared, and the workshop closed.
 */
int build_sandbox_start(struct host *host, const struct record *record,
			const struct service *service, const char *label, struct task **out,
			struct error *err);
/* Ends whatever runs in it, and removes it. Succeeds if there is none. */
int build_sandbox_remove(struct host *host, const struct record *record, struct error *err);
