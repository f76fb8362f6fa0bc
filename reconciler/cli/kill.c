/* paddock kill */
#include "base/text.h"
#include "cli/client/client.h"

static int run(const struct invocation *cli, struct error *err)
{
	const char *id = cli_operand(cli, 1);
	owned(json) request = json_pack("{so}", "id", json_text(id));
	owned(json) command = NULL;

	cli_pass_option(cli, "signal", request);
	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/commands/kill", request, &command,
			      err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(command);
	else if (text_equal(json_get_text(command, "state"), "running"))
		printf("command %s has been sent the signal\n", id);
	else if (json_is_integer(json_object_get(command, "exit_status")))
		printf("command %s has ended with status %d\n", id,
		       (int)json_get_number(command, "exit_status"));
	else
		printf("command %s has ended\n", id);
	return 0;
}

CLI_COMMAND(kill) = {
	.position = 93,
	.name = "kill",
	.operands = "STACK ID",
	.min_operands = 2,
	.max_operands = 2,
	.reports = true,
	.summary = "end a detached command",
	.description =
		"Sends SIGTERM to all of the command's processes, and SIGKILL to those that are left\n"
		"after 10 s, and waits for its end. Its output can still be read afterwards.\n\n"
		"--signal KILL kills them all at once. Any other signal goes to the command alone, and\n"
		"nothing is waited for.",
	.example = "paddock kill shop-try 3fa9c210",
	.options =
		(const struct cli_option[]){
			{ "signal", 's', "NAME", "send HUP, INT, QUIT, KILL, USR1, USR2 or TERM" },
			{ 0 },
		},
	.run = run,
};
