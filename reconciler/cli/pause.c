/* paddock pause, and paddock resume */
#include "cli/client.h"
#include "cli/show.h"

static int run_pause(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 0);
	owned(json) operation = NULL;

	if (client_operate(cli, name, "/pause", NULL, &operation, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(operation);
	else
		printf("stack %s is paused; 'paddock resume %s' lets Git change it again\n", name,
		       name);
	return 0;
}

static bool show_outcome(const struct invocation *cli, const json_t *status)
{
	const json_t *operations = json_object_get(status, "operations");
	const json_t *stack = json_array_get(json_object_get(status, "stacks"), 0);
	bool is_well = !stack || show_is_healthy(stack);

	if (cli->json) {
		cli_print_json(status);
		return is_well;
	}
	json_each (operation, operations)
		show_operation(operation);
	if (!is_well)
		show_failure(cli, stack);
	else if (stack)
		show_stack_line(stack, NULL);
	return is_well;
}

static int run_resume(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 0);
	owned(json) request = json_pack("{so sb}", "stack", json_text(name), "fetch", false);
	owned(json) operation = NULL;
	owned(json) status = NULL;

	if (client_operate(cli, name, "/resume", NULL, &operation, err) < 0)
		return -1;
	if (client_call(cli, "POST", "/v1/sync", request, &status, err) < 0) {
		if (err->kind != FAULT_MISSING)
			return -1;
		/* Its removal was waiting, and is over already. */
		error_release(err);
		status = json_pack("{s[] s[]}", "stacks", "operations");
	}
	json_array_insert(json_object_get(status, "operations"), 0, operation);
	return show_outcome(cli, status) ? EXIT_SUCCESS : EXIT_FAILURE;
}

CLI_COMMAND(pause) = {
	.position = 114,
	.name = "pause",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "keep Git from updating or removing a stack",
	.description =
		"The stack goes on running as it is, whatever is merged. It is still repaired, it still\n"
		"expires, and it still loses a grant that is withdrawn. An action under way ends first.",
	.example = "paddock pause shop",
	.run = run_pause,
};

CLI_COMMAND(resume) = {
	.position = 116,
	.name = "resume",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "let Git change a paused stack again",
	.description =
		"Ends the pause, and waits for the update or the removal that it has held up.",
	.example = "paddock resume shop",
	.run = run_resume,
};
