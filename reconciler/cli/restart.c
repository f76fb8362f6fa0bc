/* paddock restart */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"

static int run(const struct invocation *cli, struct error *err)
{
	const char *stack = cli_operand(cli, 0);
	owned(json) operation = NULL;

	if (client_call_stack(cli, "POST", stack, "/restart", NULL, &operation, err) < 0)
		return -1;

	bool succeeded = text_equal(json_get_text(operation, "result"), "ok");

	if (cli->json) {
		cli_print_json(operation);
		return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	if (succeeded) {
		show_operation(operation);
		return 0;
	}
	return show_failed_operation(cli, stack, operation, err);
}

CLI_COMMAND(restart) = {
	.position = 112,
	.name = "restart",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "restart all of a stack's services, as an update would",
	.description =
		"Replaces every running instance, in the order of `after`, and waits until all are\n"
		"ready. Connections are held or overlapped as in an update. Jobs do not run again,\n"
		"and a service that is stopped on request stays so.",
	.example = "paddock restart shop",
	.run = run,
};
