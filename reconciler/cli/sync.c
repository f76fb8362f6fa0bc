/* paddock sync */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"

/*
 * A failed push, comment or notification does not fail the command, since it is tried again later.
 */
static bool all_is_healthy(const json_t *status)
{
	const json_t *stacks = json_object_get(status, "stacks");
	const json_t *errors = json_object_get(status, "errors");

	json_each (stack, stacks)
		if (!show_is_healthy(stack))
			return false;
	json_each (error, errors)
		if (!text_equal(json_get_text(error, "kind"), "push") &&
		    !text_equal(json_get_text(error, "kind"), "report") &&
		    !text_equal(json_get_text(error, "kind"), "notify"))
			return false;
	return true;
}

static void show_status(const struct invocation *cli, const json_t *status)
{
	const json_t *stacks = json_object_get(status, "stacks");
	const json_t *operations = json_object_get(status, "operations");
	/* While there is an error, even a healthy stack may differ from what Git declares. */
	const char *revision = json_array_size(json_object_get(status, "errors")) == 0 ?
				       json_get_text(status, "revision") :
				       NULL;

	json_each (operation, operations)
		show_operation(operation);
	json_each (stack, stacks) {
		if (show_is_healthy(stack))
			show_stack_line(stack, revision);
		else
			show_failure(cli, stack);
	}
	if (revision && json_array_size(stacks) == 0 && !cli_operand(cli, 0))
		printf("no stacks are declared at %.7s\n", revision);
	show_errors(status);
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) request = json_pack("{so sb}", "stack", json_text(cli_operand(cli, 0)), "retry",
					cli_option(cli, "retry") != NULL);
	owned(json) status = NULL;

	if (client_call(cli, "POST", "/v1/sync", request, &status, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(status);
	else
		show_status(cli, status);
	return all_is_healthy(status) ? EXIT_SUCCESS : EXIT_FAILURE;
}

CLI_COMMAND(sync) = {
	.position = 60,
	.name = "sync",
	.operands = "[STACK]",
	.max_operands = 1,
	.reports = true,
	.summary = "reconcile now, and wait until everything has settled",
	.description =
		"Fetches now, waits until every stack (or the one named) has settled and the\n"
		"audit branch is pushed. Exits with 1 if a stack or the front has failed, a spec\n"
		"is invalid or the repository cannot be read.",
	.example = "git push && paddock sync",
	.options = (const struct cli_option[]){ { "retry", 0, NULL, "try again what has failed" },
						{ 0 } },
	.run = run,
};
