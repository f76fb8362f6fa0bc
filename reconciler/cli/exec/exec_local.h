/* Root's `paddock exec` on the host: the command line runs the command, and has it recorded. */
#pragma once

#include "cli/cli.h"
#include "model/exec_command.h"
#include "model/terminal.h"

/* Returns the caller's end of a socket of packets once the start is committed, or -1. */
int exec_local_start(const struct invocation *cli, const struct exec_command *command,
		     const struct terminal *terminal, struct error *err);
