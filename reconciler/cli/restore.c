/* paddock restore */
#include "cli/client/client.h"
#include "cli/show/show.h"

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) request = json_pack("{so}", "name", json_text(cli_operand(cli, 1)));
	owned(json) status = NULL;

	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/restore", request, &status, err) <
	    0)
		return -1;
	return show_replacement(cli, status);
}

CLI_COMMAND(restore) = {
	.position = 162,
	.name = "restore",
	.operands = "STACK NAME",
	.min_operands = 2,
	.max_operands = 2,
	.reports = true,
	.summary = "take a stack back to a checkpoint",
	.description =
		"Stops the stack, gives it the files of the checkpoint, and starts it. The files\n"
		"that it had become a checkpoint first, so a restore can be undone.",
	.example = "paddock restore shop before-import",
	.run = run,
};
