/* paddock token rotate */
#include "cli/client/client.h"

static int run(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 0);
	owned(json) operation = NULL;

	if (client_operate(cli, name, "/rotate", NULL, &operation, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(operation);
	else
		printf("%s has a new JWT root; earlier tokens are void\n", name);
	return 0;
}

CLI_COMMAND(token_rotate) = {
	.position = 230,
	.name = "token rotate",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "replace a stack's JWT root",
	.description =
		"Makes a new root, which voids every earlier token, and restarts the stack's\n"
		"services so that they use it. Its other secrets stay as they are.",
	.example = "paddock token rotate shop",
	.run = run,
};
