/* paddock checkpoint */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/table.h"

static int list(const struct invocation *cli, const char *stack, struct error *err)
{
	owned(json) reply = NULL;
	scoped(table) table = { 0 };

	if (client_call_stack(cli, "GET", stack, "/checkpoints", NULL, &reply, err) < 0)
		return -1;
	if (cli->json) {
		cli_print_json(reply);
		return 0;
	}

	const json_t *checkpoints = json_object_get(reply, "checkpoints");

	table_add(&table, "CHECKPOINT", "TAKEN", "REVISION", "BY");
	json_each (checkpoint, checkpoints) {
		owned(char) revision = text_format("%.7s", json_get_text(checkpoint, "revision"));

		table_add(&table, json_get_text(checkpoint, "name"),
			  json_get_text(checkpoint, "taken_at"), revision,
			  json_get_flag(checkpoint, "automatic") ? "Paddock" : "request");
	}
	if (json_array_size(checkpoints) > 0)
		table_print(&table);
	else
		printf("stack %s has no checkpoints\n", stack);
	return 0;
}

/* Only the name of a new one goes to standard output, so that a script can keep it. */
static int change(const struct invocation *cli, const char *method, const char *name,
		  struct error *err)
{
	owned(json) request = json_pack("{so}", "name", json_text(name));
	owned(json) operation = NULL;

	if (client_call_stack(cli, method, cli_operand(cli, 0), "/checkpoints", request, &operation,
			      err) < 0)
		return -1;

	const char *summary = json_get_text(operation, "summary");

	if (!text_equal(json_get_text(operation, "result"), "ok"))
		return error_set(err, FAULT_INPUT, "%s", summary);
	if (cli->json) {
		cli_print_json(operation);
		return 0;
	}
	fprintf(stderr, "%s\n", summary);
	if (json_get_text(operation, "checkpoint"))
		puts(json_get_text(operation, "checkpoint"));
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 1), *deleted = cli_option(cli, "delete");
	bool lists = cli_option(cli, "list");

	if ((name != NULL) + (deleted != NULL) + lists > 1)
		return error_set(err, FAULT_USAGE, "give only one of a name, --list and --delete");
	if (lists)
		return list(cli, cli_operand(cli, 0), err);
	return deleted ? change(cli, "DELETE", deleted, err) : change(cli, "POST", name, err);
}

CLI_COMMAND(checkpoint) = {
	.position = 161,
	.name = "checkpoint",
	.operands = "STACK [NAME]",
	.min_operands = 1,
	.max_operands = 2,
	.reports = true,
	.summary = "keep a stack's files as they are now, and print the checkpoint's name",
	.description =
		"Keeps /state, /src, HOME and the changes to images, as of one instant. The stack\n"
		"pauses for a moment. Checkpoints count against its disk cap, and go with it.",
	.example = "paddock checkpoint shop before-import",
	.options = (const struct cli_option[]){ { "list", 0, NULL,
						  "show the stack's checkpoints instead" },
						{ "delete", 0, "NAME",
						  "delete that checkpoint instead" },
						{ 0 } },
	.run = run,
};
