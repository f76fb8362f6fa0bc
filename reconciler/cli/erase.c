/* paddock erase */
#include "cli/client/client.h"
#include "cli/show/show.h"

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) operation = NULL;

	if (client_operate(cli, cli_operand(cli, 0), "/erase", NULL, &operation, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(operation);
	else
		show_operation(operation);
	return 0;
}

CLI_COMMAND(erase) = {
	.position = 190,
	.name = "erase",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "delete the data that is kept of a removed stack",
	.description =
		"A lasting stack's data is kept after its removal, and comes back if it is declared\n"
		"again. This deletes that data now, for good. It never touches a stack that runs.",
	.example = "paddock erase old-shop",
	.run = run,
};
