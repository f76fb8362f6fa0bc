/* paddock fork */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/startup.h"

static int run(const struct invocation *cli, struct error *err)
{
	const char *written = cli_option(cli, "count");
	uint64_t count = 1;

	if (written && !text_to_number(written, UINT16_MAX, &count))
		return error_set(err, FAULT_USAGE, "--count takes a number");

	owned(json) request = json_pack("{so si}", "name", json_text(cli_option(cli, "name")),
					"count", (int)count);
	owned(json) reply = NULL;

	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/fork", request, &reply, err) < 0)
		return -1;
	return startup_show_new(cli, reply, true, err);
}

CLI_COMMAND(fork) = {
	.position = 163,
	.name = "fork",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "make new siblings of a child from its present files, and print their names",
	.description =
		"Each fork has the child's spec and files, and its own JWT root and generated\n"
		"secrets. It counts against `children.max`, belongs to whoever owns the child, and\n"
		"lives on when that is gone. 'paddock down' ends it.",
	.example = "paddock fork try --name attempt --count 3",
	.options =
		(const struct cli_option[]){
			{ "name", 0, "NAME",
			  "its name; several are NAME-1 and so on (default: new ones)" },
			{ "count", 0, "N", "how many (default: 1)" },
			{ 0 } },
	.run = run,
};
