/* The commands for inside a persona's turn: paddock workflow try, and the one that git calls. */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"

static void show_updates(const struct invocation *cli, const char *stack, const json_t *operations)
{
	const json_t *first = json_array_get(operations, 0);

	if (first)
		show_last_lines(cli, stack, "build", json_get_number(first, "started_us"));
	json_each (operation, operations)
		show_operation(operation);
}

static int try_edits(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 0) ? cli_operand(cli, 0) : getenv("PADDOCK_STACK");
	owned(json) status = NULL;

	if (!name)
		return error_set(err, FAULT_USAGE, "outside a turn, name the run's stack");
	if (client_call_stack(cli, "POST", name, "/turn/try", NULL, &status, err) < 0)
		return -1;

	const json_t *stack = json_array_get(json_object_get(status, "stacks"), 0);

	if (cli->json) {
		cli_print_json(status);
	} else if (show_is_healthy(stack)) {
		show_updates(cli, name, json_object_get(status, "operations"));
		printf("stack %s serves the turn's edits\n", name);
	} else {
		show_failure(cli, stack);
	}
	return show_is_healthy(stack) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int count_commits(const struct invocation *cli, struct error *err)
{
	uint64_t count = 0;

	if (!text_to_number(cli_operand(cli, 1), UINT16_MAX, &count))
		return error_set(err, FAULT_USAGE, "'%s' is no number of commits",
				 cli_operand(cli, 1));

	owned(json) request = json_pack("{si}", "count", (int)count);
	owned(json) reply = NULL;

	return client_call_stack(cli, "POST", cli_operand(cli, 0), "/turn/commits", request, &reply,
				 err);
}

CLI_COMMAND(workflow_try) = {
	.position = 320,
	.name = "workflow try",
	.operands = "[STACK]",
	.max_operands = 1,
	.reports = true,
	.summary = "in a persona's turn, have the run's stack serve the edits so far",
	.description =
		"Updates the stack to the files of the turn's checkout, committed or not: it\n"
		"builds, runs jobs, restarts what has changed, and runs `verify`. Shows the last\n"
		"lines of the build, or of what failed, and then exits with 1. The stack needs\n"
		"`control: true`. This counts as one of the turn's `autonomy_actions`.",
	.example = "paddock workflow try",
	.run = try_edits,
};

CLI_COMMAND(workflow_count_commits) = {
	.position = 321,
	.name = "workflow count-commits",
	.operands = "STACK COUNT",
	.min_operands = 2,
	.max_operands = 2,
	.run = count_commits,
};
