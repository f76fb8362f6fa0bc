/* paddock shutdown */
#include "cli/shutdown_host.h"

#include "base/user.h"
#include "cli/cli.h"

static int run(const struct invocation *cli, struct error *err)
{
	owned(char) actor = user_actor(0, 0);

	if (cli_need_this_host(cli, err) < 0 || shutdown_host(cli->data_dir, actor, err) < 0)
		return -1;
	printf("nothing runs from %s now; its data is kept\n", cli->data_dir);
	return 0;
}

CLI_COMMAND(shutdown) = {
	.position = 340,
	.name = "shutdown",
	.summary = "stop the reconciler and every stack, keeping their data",
	.description =
		"Stops the reconciler, if it runs, and every stack. Data and records are kept,\n"
		"and the next 'paddock serve' brings the stacks back.",
	.example = "sudo paddock shutdown",
	.run = run,
};
