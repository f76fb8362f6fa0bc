/* paddock reset */
#include "cli/client/client.h"
#include "cli/show/show.h"

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) status = NULL;

	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/reset", NULL, &status, err) < 0)
		return -1;
	return show_replacement(cli, status);
}

CLI_COMMAND(reset) = {
	.position = 164,
	.name = "reset",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "start a child again from fresh data of its parent",
	.description =
		"Erases the child's /state and HOME, and starts it on fresh data of its parent.\n"
		"It keeps its name, its URLs, its /src and its checkpoints.",
	.example = "paddock reset pr-12-shop",
	.run = run,
};
