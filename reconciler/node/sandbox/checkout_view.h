/* What a command sees of its stack's checkout; see model/checkout.h. */
#pragma once

#include "base/launch.h"
#include "node/sandbox/command.h"
#include "node/systemd/host.h"

/*
 * Mounts the command's source, a directory of the checkout, at /src. The stack may have removed
 * that directory or put a link in its place. That is an error, except for a command that is to run
 * in /repo, and so can put it right.
 */
int checkout_view_add_source(const struct host *host, const struct sandbox_command *command,
			     struct launch *launch, struct error *err);

/* Mounts /repo, and adds to the launch's finished environment. Not for a service with an image. */
void checkout_view_add(const struct host *host, const struct sandbox_command *command,
		       struct launch *launch);
