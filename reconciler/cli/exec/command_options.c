#include "cli/exec/command_options.h"

#include <string.h>

#include "base/text.h"
#include "spec/stack/env.h"

/* A name alone passes the caller's own variable on, which keeps its value off the command line. */
static int add_variable(const char *assignment, struct pairs *env, struct error *err)
{
	const char *sign = strchrnul(assignment, '=');
	owned(char) name = text_slice(assignment, (size_t)(sign - assignment));
	const char *value = *sign ? sign + 1 : getenv(name);

	if (env_check_name(name, err) < 0) {
		/* The message would quote the text, which may be a secret without its name. */
		error_set(err, FAULT_USAGE, "--env takes NAME=VALUE or NAME");
		return error_hint(err, "a name has letters, digits and '_', and no digit first");
	}
	if (!value)
		return error_set(err, FAULT_USAGE, "--env names a variable that is not set here");
	pairs_set(env, name, value);
	return 0;
}

int command_from_options(const struct invocation *cli, struct exec_command *command,
			 struct error *err)
{
	scoped(strings) assignments = { 0 };

	strings_extend(&command->argv, &cli->trailing);
	command->service = cli_option(cli, "service");
	command->root = cli_option(cli, "root") != NULL;
	command->cwd = cli_option(cli, "cwd");
	cli_option_values(cli, "env", &assignments);
	list_each (assignment, &assignments)
		if (add_variable(*assignment, &command->env, err) < 0)
			return -1;
	return 0;
}

int command_to_request(const struct exec_command *command, json_t **request, struct error *err)
{
	owned(json) json = exec_command_to_json(command);
	scoped(exec_command) sent = { 0 };

	if (exec_command_from_json(json, &sent, err) < 0)
		return -1;
	if (!strings_equal(&sent.argv, &command->argv) || !pairs_equal(&sent.env, &command->env) ||
	    !text_equal(sent.cwd, command->cwd))
		return error_set(err, FAULT_USAGE, "through the API, arguments must be UTF-8");
	*request = take(json);
	return 0;
}
