/* paddock pause, and paddock resume */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"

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

static const json_t *first_stack(const json_t *status)
{
	return json_array_get(json_object_get(status, "stacks"), 0);
}

static bool show_outcome(const struct invocation *cli, const json_t *status)
{
	const json_t *operations = json_object_get(status, "operations");
	const json_t *stack = first_stack(status);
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

/* Waits until the stack has settled, or is gone. */
static int settle(const struct invocation *cli, const char *name, json_t **status,
		  struct error *err)
{
	owned(json) request = json_pack("{so sb}", "stack", json_text(name), "fetch", false);

	if (client_call(cli, "POST", "/v1/sync", request, status, err) == 0)
		return 0;
	if (err->kind != FAULT_MISSING)
		return -1;
	/* Its removal was waiting, and is over already. */
	error_release(err);
	*status = json_pack("{s[] s[]}", "stacks", "operations");
	return 0;
}

/*
 * Adds to `status` the stack, if any, that takes over the removed one's data, once it has settled.
 * It gets the same incarnation when it starts, and has none before.
 */
static int add_successor(const struct invocation *cli, const char *incarnation, json_t *status,
			 struct error *err)
{
	owned(json) host = NULL;

	if (client_call(cli, "GET", "/v1/stacks", NULL, &host, err) < 0)
		return -1;

	const json_t *stacks = json_object_get(host, "stacks");

	json_each (stack, stacks) {
		const char *own = json_get_text(stack, "incarnation");
		owned(json) settled = NULL;

		if (own && !text_equal(own, incarnation))
			continue;
		if (settle(cli, json_get_text(stack, "name"), &settled, err) < 0)
			return -1;
		if (!text_equal(json_get_text(first_stack(settled), "incarnation"), incarnation))
			continue;
		json_array_extend(json_object_get(status, "operations"),
				  json_object_get(settled, "operations"));
		json_object_set(status, "stacks", json_object_get(settled, "stacks"));
		break;
	}
	return 0;
}

static int run_resume(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 0);
	owned(json) before = NULL;
	owned(json) operation = NULL;
	owned(json) status = NULL;

	if (client_call_stack(cli, "GET", name, "", NULL, &before, err) < 0 ||
	    client_operate(cli, name, "/resume", NULL, &operation, err) < 0 ||
	    settle(cli, name, &status, err) < 0)
		return -1;

	const char *incarnation = json_get_text(first_stack(before), "incarnation");

	if (incarnation && !first_stack(status) && add_successor(cli, incarnation, status, err) < 0)
		return -1;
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
		"Ends the pause, and waits for the update, rename or removal that it has held up.",
	.example = "paddock resume shop",
	.run = run_resume,
};
