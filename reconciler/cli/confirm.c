/* paddock confirm */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) request = json_pack("{so so}", "stacks", json_from_strings(&cli->operands),
					"revision", json_text(cli_option(cli, "revision")));
	owned(json) status = NULL;
	bool failed = false;

	if (client_call(cli, "POST", "/v1/confirm", request, &status, err) < 0)
		return -1;

	const json_t *operations = json_object_get(status, "operations");

	json_each (operation, operations) {
		if (!cli->json)
			show_operation(operation);
		if (strings_contain(&cli->operands, json_get_text(operation, "stack")) &&
		    text_equal(json_get_text(operation, "action"), "destroy"))
			failed = failed || !text_equal(json_get_text(operation, "result"), "ok");
	}
	if (cli->json)
		cli_print_json(status);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

CLI_COMMAND(confirm) = {
	.position = 180,
	.name = "confirm",
	.operands = "STACK...",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.reports = true,
	.summary = "let a removal that is held go ahead",
	.description =
		"Confirms that held stacks are to be removed, and waits for that. It holds for\n"
		"the commit that the reconciler is at, and for no later one.",
	.example = "paddock confirm shop blog --revision 9be07d3",
	.options =
		(const struct cli_option[]){ { "revision", 0, "COMMIT",
					       "refuse unless the branch is still at this commit" },
					     { 0 } },
	.run = run,
};
