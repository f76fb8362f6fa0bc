/* paddock serve */
#include <unistd.h>

#include "cli/cli.h"
#include "spec/host/config.h"
#include "worker/programs.h"

/* The reconciler keeps this pid, from which a service manager expects to hear. */
static int run(const struct invocation *cli, struct error *err)
{
	scoped(process) reconciler = { 0 };

	if (cli_need_root(cli, err) < 0 || program_command("reconciler", &reconciler, err) < 0)
		return -1;
	strings_add_many(&reconciler.argv, "--data-dir", cli->data_dir);
	if (cli_option(cli, "config"))
		strings_add_many(&reconciler.argv, "--config", cli_option(cli, "config"));
	if (cli_option(cli, "repo"))
		strings_add_many(&reconciler.argv, "--repo", cli_option(cli, "repo"));
	execv(reconciler.program, reconciler.argv.items);
	return error_errno(err, "cannot run '%s'", reconciler.argv.items[0]);
}

CLI_COMMAND(serve) = {
	.position = 50,
	.name = "serve",
	.summary = "run the reconciler",
	.description =
		"Follows a repository and keeps its stacks running. It stays in the foreground.\n"
		"The stacks outlive it, and the next start adopts them; 'paddock shutdown' stops\n"
		"them too.",
	.example = "sudo paddock serve --repo git@example.com:acme/infra.git",
	.options =
		(const struct cli_option[]){
			{ "repo", 0, "URL",
			  "any URL or path that git takes; kept for the next start" },
			{ "config", 0, "FILE",
			  "the host's file (default: " CONFIG_DEFAULT_PATH ")" },
			{ 0 } },
	.run = run,
};
