/* The options with which `paddock exec` describes a command. */
#pragma once

#include "cli/cli.h"
#include "model/exec_command.h"

/* Reads what follows "--", and --service, --root, --cwd and --env. */
int command_from_options(const struct invocation *cli, struct exec_command *command,
			 struct error *err);
/* Gives the command as the API takes it, and refuses one that JSON cannot hold. */
int command_to_request(const struct exec_command *command, json_t **request, struct error *err);
