#include <systemd/sd-daemon.h>

#include "base/text.h"
#include "cli/cli.h"
#include "daemon/daemon.h"
#include "routes/server.h"

static int run(const struct invocation *call, struct error *err)
{
	scoped(config) config = { 0 };
	owned(daemon) daemon = NULL;
	owned(server) server = NULL;

	if (cli_need_root(call, err) < 0 ||
	    config_load(cli_option(call, "config"), &config, err) < 0 ||
	    server_check(&config, err) < 0)
		return -1;
	if (cli_option(call, "repo"))
		text_set(&config.repo, cli_option(call, "repo"));
	if (daemon_new(call->data_dir, &config, &daemon, err) < 0 ||
	    server_new(&daemon->routes, &server, err) < 0)
		return -1;
	/* The loop itself answers the watchdog, so a reconciler that blocks is started again. */
	sd_event_set_watchdog(loop_events(daemon->loop), true);
	sd_notify(0, "READY=1");
	return daemon_run(daemon, err);
}

const struct cli_command command_serve = {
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
