/* paddock propose */
#include "base/text.h"
#include "cli/client/client.h"

static void show(const json_t *reply)
{
	size_t commits = (size_t)json_get_number(reply, "commits");
	long long number = json_get_number(reply, "number");
	const char *url = json_get_text(reply, "url");

	printf("pushed %zu commit%s to %s, which is at %.7s\n", commits, plural(commits),
	       json_get_text(reply, "branch"), json_get_text(reply, "head"));
	if (number)
		printf("%s pull request %lld%s%s\n",
		       json_get_flag(reply, "updated") ? "updated" : "opened", number,
		       url ? ": " : "", url ? url : "");
	else
		puts("this host has no forge, so no pull request was opened");
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) request = json_object();
	owned(json) reply = NULL;

	if (!cli_option(cli, "title"))
		return error_set(err, FAULT_USAGE, "say what the commits do with --title");
	cli_pass_option(cli, "title", request);
	cli_pass_option(cli, "body", request);
	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/propose", request, &reply, err) <
	    0)
		return -1;

	size_t uncommitted = (size_t)json_get_number(reply, "uncommitted");
	size_t uncommittable = (size_t)json_get_number(reply, "uncommittable");

	if (uncommitted > 0)
		fprintf(stderr, "warning: uncommitted changes in %zu path%s were left out\n",
			uncommitted, plural(uncommitted));
	if (uncommittable > 0)
		fprintf(stderr, "warning: changes to %zu LFS file%s or submodule%s were left out\n",
			uncommittable, plural(uncommittable), plural(uncommittable));
	if (cli->json)
		cli_print_json(reply);
	else
		show(reply);
	return 0;
}

CLI_COMMAND(propose) = {
	.position = 141,
	.name = "propose",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "push the commits of a stack's checkout, and open a pull request for them",
	.description =
		"Pushes HEAD of the stack's /repo to the branch paddock/agent/STACK, and opens or\n"
		"updates its pull request. The stack must come from 'paddock up --checkout', and\n"
		"its parent must have `children.propose: true`.",
	.example = "paddock propose staging-3fa9c1 --title 'Fix the greeting'",
	.options = (const struct cli_option[]){ { "title", 0, "TEXT", "the pull request's title" },
						{ "body", 0, "TEXT", "its description" },
						{ 0 } },
	.run = run,
};
