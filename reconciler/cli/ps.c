/* paddock ps */
#include <string.h>

#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/table.h"

enum { COMMAND_SHOWN_MAX = 200 };

static char *describe_state(const json_t *command)
{
	const json_t *status = json_object_get(command, "exit_status");

	return json_is_integer(status) ? text_format("exited %d", (int)json_integer_value(status)) :
					 text_copy(json_get_text(command, "state"));
}

static char *describe_ports(const json_t *command)
{
	scoped(strings) ports = { 0 };

	json_each (port, json_object_get(command, "ports"))
		strings_addf(&ports, "%d", (int)json_integer_value(port));
	return ports.count > 0 ? strings_join(&ports, ",") : text_copy("-");
}

static char *describe_command(const json_t *command)
{
	const char *cause = json_get_text(command, "cause");
	scoped(strings) argv = { 0 };

	json_get_strings(command, "argv", &argv);

	owned(char) words = strings_join(&argv, " ");
	owned(char) text = text_format("%.*s%s%s%s%s", COMMAND_SHOWN_MAX, words,
				       strlen(words) > COMMAND_SHOWN_MAX ? "..." : "",
				       cause ? "  (" : "", cause ? cause : "", cause ? ")" : "");

	return text_one_line(text);
}

static void print_commands(const json_t *commands)
{
	scoped(table) table = { 0 };

	table_add(&table, "ID", "STATE", "STARTED", "BY", "PORTS", "COMMAND");
	json_each (command, commands) {
		owned(char) state = describe_state(command);
		owned(char) ports = describe_ports(command);
		owned(char) words = describe_command(command);

		table_add(&table, json_get_text(command, "id"), state,
			  json_get_text(command, "started"), json_get_text(command, "actor"), ports,
			  words);
	}
	table_print(&table);
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *stack = cli_operand(cli, 0);
	owned(json) listed = NULL;

	if (client_call_stack(cli, "GET", stack, "/commands", NULL, &listed, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(listed);
	else if (json_array_size(json_object_get(listed, "commands")) == 0)
		printf("stack %s has no detached commands\n", stack);
	else
		print_commands(json_object_get(listed, "commands"));
	return 0;
}

CLI_COMMAND(ps) = {
	.position = 91,
	.name = "ps",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "list a stack's detached commands",
	.description =
		"Lists the commands that 'exec --detach' has started, oldest first, with the TCP ports\n"
		"on which each listens. Of those that have ended, the last 16 are listed for a day.",
	.example = "paddock ps shop-try",
	.run = run,
};
