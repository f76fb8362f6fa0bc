#include "node/sandbox/arguments.h"

#include <string.h>

#include "base/text.h"
#include "spec/stack/env.h"

static void list_values(const struct stack *spec, const struct launch *launch, struct pairs *values)
{
	/* An optional secret that is not set stands for nothing. */
	list_each (secret, &spec->secrets)
		if (secret->kind == SECRET_OPTIONAL)
			pairs_set(values, secret->name, "");
	list_each (variable, &launch->env) {
		owned(char) name = text_slice(*variable, strcspn(*variable, "="));

		pairs_set(values, name, *variable + strlen(name) + 1);
	}
}

/* Text for a shell is left alone, since a value that was put into it would be read as code. */
static void expand_command(const struct command *command, const struct pairs *values,
			   char **arguments)
{
	for (size_t i = 0; !command->shell && i < command->argv.count; i++)
		text_move(&arguments[i], env_expand(arguments[i], values));
}

void arguments_expand(const struct stack *spec, const struct service *service,
		      struct launch *launch)
{
	scoped(pairs) values = { 0 };

	if (!service->expand)
		return;

	char **command = launch->argv.items + launch->argv.count - service->command.argv.count;

	list_values(spec, launch, &values);
	expand_command(&service->entrypoint, &values, command - service->entrypoint.argv.count);
	expand_command(&service->command, &values, command);
}

static bool has_name_that_sh_drops(const struct strings *env)
{
	list_each (variable, env)
		if (strcspn(*variable, ".-") < strcspn(*variable, "="))
			return true;
	return false;
}

void arguments_choose_shell(struct launch *launch)
{
	struct strings argv = { 0 };

	if (launch->image || launch->argv.count == 0 ||
	    !text_equal(launch->argv.items[0], "/bin/sh") || !has_name_that_sh_drops(&launch->env))
		return;
	strings_add_many(&argv, "/bin/bash", "--posix");
	strings_add_array(&argv, (const char *const *)launch->argv.items + 1);
	strings_release(&launch->argv);
	launch->argv = argv;
}
