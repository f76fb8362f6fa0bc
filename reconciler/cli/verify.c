/* paddock verify */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"

static void show_checks(const struct invocation *cli, const json_t *operation)
{
	scoped(pairs) checks = { 0 };

	json_get_pairs(operation, "checks", &checks);
	list_each (check, &checks) {
		owned(char) label = text_format("verify/%s", check->key);

		printf("%s: %s\n", check->key, check->value);
		if (!text_equal(check->value, "ok"))
			show_last_lines(cli, cli_operand(cli, 0), label,
					json_get_number(operation, "started_us"));
	}
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *stack = cli_operand(cli, 0);
	owned(json) operation = NULL;

	if (client_call_stack(cli, "POST", stack, "/verify", NULL, &operation, err) < 0)
		return -1;

	bool passed = text_equal(json_get_text(operation, "result"), "ok");

	if (cli->json) {
		cli_print_json(operation);
		return passed ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	show_checks(cli, operation);
	if (!passed)
		return error_set(err, FAULT_INPUT, "%s", json_get_text(operation, "summary"));
	if (json_object_size(json_object_get(operation, "checks")) == 0)
		printf("stack %s has no checks\n", stack);
	return 0;
}

CLI_COMMAND(verify) = {
	.position = 100,
	.name = "verify",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "run a stack's checks",
	.description =
		"Runs each check under the stack's `verify` in its sandbox, and shows the last\n"
		"lines of any that fails. Exits with 1 if one does.",
	.example = "paddock verify shop",
	.run = run,
};
