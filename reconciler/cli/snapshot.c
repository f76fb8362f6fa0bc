/* paddock snapshot */
#include "cli/client/client.h"
#include "cli/show/show.h"

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) operation = NULL;

	if (client_operate(cli, cli_operand(cli, 0), "/snapshot", NULL, &operation, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(operation);
	else
		show_operation(operation);
	return 0;
}

CLI_COMMAND(snapshot) = {
	.position = 160,
	.name = "snapshot",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "refresh the data that new children start from",
	.description =
		"Takes a snapshot of what the stack's `children.state` names. The stack pauses\n"
		"for a moment. Children that exist keep the data that they have.",
	.example = "paddock snapshot staging",
	.run = run,
};
