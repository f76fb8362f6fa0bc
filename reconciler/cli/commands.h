/* The set of all commands, and running the one that the arguments name. */
#pragma once

#include "cli/cli.h"

/* The commands in the order of the help; NULL past the last. */
const struct cli_command *cli_command_at(size_t index);
/* Takes the arguments after the program's name. Returns the exit status, or -1. */
int cli_dispatch(struct strings *arguments, struct error *err);
