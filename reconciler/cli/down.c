/* paddock down */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call_stack(cli, "DELETE", cli_operand(cli, 0), "", NULL, &reply, err) < 0)
		return -1;

	const json_t *left = json_object_get(reply, "stacks");
	const json_t *erased = json_object_get(reply, "erased");

	if (cli->json) {
		cli_print_json(reply);
	} else {
		json_each (name, erased)
			printf("stack %s is gone\n", json_string_value(name));
		json_each (stack, left)
			show_failure(cli, stack);
		if (json_array_size(erased) + json_array_size(left) == 0)
			printf("stack %s is gone\n", cli_operand(cli, 0));
	}
	return json_array_size(left) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

CLI_COMMAND(down) = {
	.position = 130,
	.name = "down",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "erase a stack that 'paddock up' asked for",
	.description =
		"Withdraws the request, and waits until the stack and its data are gone. Slices go\n"
		"together, and each is named. A workflow's stack takes its run with it. A stack\n"
		"that Git declares is removed in Git.",
	.example = "paddock down staging-3fa9c1",
	.run = run,
};
