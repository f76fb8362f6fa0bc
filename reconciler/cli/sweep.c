/* paddock sweep */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"

static int run(const struct invocation *cli, struct error *err)
{
	bool dry_run = cli_option(cli, "dry-run") != NULL, failed = false;
	owned(json) request = json_pack("{sb}", "dry_run", dry_run);
	owned(json) swept = json_array();
	owned(json) reply = NULL;

	if (client_call(cli, "POST", "/v1/sweep", request, &reply, err) < 0)
		return -1;

	const json_t *operations = json_object_get(reply, "operations");

	json_each (operation, operations) {
		const char *action = json_get_text(operation, "action");

		if (!text_equal(action, "sweep") && !text_equal(action, "expire") &&
		    !text_equal(action, "erase"))
			continue;
		json_array_append(swept, operation);
		failed |= !dry_run && !text_equal(json_get_text(operation, "result"), "ok");
		if (!cli->json && dry_run)
			printf("would %s %s: %s\n", action, json_get_text(operation, "stack"),
			       json_get_text(operation, "summary"));
		else if (!cli->json)
			show_operation(operation);
	}

	owned(json) report = json_pack("{sO}", "operations", swept);

	if (cli->json)
		cli_print_json(report);
	else if (json_array_size(swept) == 0)
		puts("nothing to sweep");
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

CLI_COMMAND(sweep) = {
	.position = 170,
	.name = "sweep",
	.reports = true,
	.summary = "destroy what has expired, and clear what crashes left",
	.description =
		"Does now what the reconciler does by itself: destroys expired stacks, drops\n"
		"snapshots that nothing uses, and stops what runs with no record. It never\n"
		"deletes data that has no record, and touches nothing that Paddock did not make.",
	.example = "paddock sweep --dry-run",
	.options = (const struct cli_option[]){ { "dry-run", 0, NULL,
						  "only say what would be done" },
						{ 0 } },
	.run = run,
};
