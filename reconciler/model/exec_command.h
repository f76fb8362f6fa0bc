/* A command that a user runs in a stack, as the API takes it. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* Those of its members that are text point into the JSON that it was read from. */
struct exec_command {
	struct strings argv;
	const char *service; /* whose environment, /src and workdir it gets; or NULL */
	bool root;
	const char *cwd; /* a relative one counts from where it would otherwise run; or NULL */
	struct pairs env;
};

/* Reads the members of the same names, and ignores others. A failure is FAULT_USAGE. */
int exec_command_from_json(const json_t *json, struct exec_command *command, struct error *err);
/* Reads the member "stdin" that comes with one, and refuses more than EXEC_INPUT_MAX bytes. */
int exec_command_read_input(const json_t *json, struct buffer *input, struct error *err);
json_t *exec_command_to_json(const struct exec_command *command);
void exec_command_release(struct exec_command *command);
