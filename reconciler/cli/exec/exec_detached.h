/* `paddock exec --detach`. */
#pragma once

#include "cli/cli.h"

/* Has the reconciler start the command, and prints its id. `timeout` may be NULL. */
int exec_detached_run(const struct invocation *cli, const char *timeout, struct error *err);
