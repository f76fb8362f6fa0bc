/* paddock recreate */
#include "cli/client/client.h"
#include "cli/show/show.h"

static int run(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 0);
	owned(json) request = json_pack("{so sb}", "stack", json_text(name), "fetch", false);
	owned(json) operation = NULL;
	owned(json) status = NULL;

	if (client_operate(cli, name, "/recreate", NULL, &operation, err) < 0 ||
	    client_call(cli, "POST", "/v1/sync", request, &status, err) < 0)
		return -1;
	json_array_insert(json_object_get(status, "operations"), 0, operation);
	return show_replacement(cli, status);
}

CLI_COMMAND(recreate) = {
	.position = 200,
	.name = "recreate",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "let a stack whose data is missing start without it",
	.description =
		"A stack fails when part of its data is missing, and returns when that is put back.\n"
		"If it is lost for good, this makes the missing part anew, empty, and starts the\n"
		"stack. It deletes nothing.",
	.example = "paddock recreate shop",
	.run = run,
};
