/* paddock renew */
#include "cli/renewal.h"
#include "cli/show/show.h"
#include "cli/startup.h"

static int run(const struct invocation *cli, struct error *err)
{
	scoped(renewal) renewal = { 0 };

	if (renewal_request(cli, cli_operand(cli, 0), &renewal, err) < 0)
		return -1;

	const json_t *stacks = json_object_get(renewal.status, "stacks");
	const json_t *stack = json_array_get(stacks, 0);

	if (renewal.afresh && startup_await(cli, stacks, err) < 0)
		return -1;

	bool failed = !show_is_healthy(stack) || startup_has_expired(stack);
	owned(char) notice = renewal_notice(&renewal);

	if (cli->json) {
		json_object_set_new(renewal.status, "afresh", json_boolean(renewal.afresh));
		cli_print_json(renewal.status);
		return failed ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	if (notice)
		puts(notice);
	if (failed)
		startup_show_failure(cli, stack);
	else
		show_stack_line(stack, NULL);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

CLI_COMMAND(renew) = {
	.position = 150,
	.name = "renew",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "give a temporary stack its whole ttl again",
	.description =
		"Moves a temporary stack's expiry to its `ttl` from now. One that has already\n"
		"expired is provisioned afresh, since its data was erased; the command says so,\n"
		"and waits until the new stack is ready.",
	.example = "paddock renew try-index",
	.run = run,
};
