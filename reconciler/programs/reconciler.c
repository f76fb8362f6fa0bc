/* paddock-reconciler: what `paddock serve` becomes. */
#include <getopt.h>
#include <systemd/sd-daemon.h>

#include "base/text.h"
#include "daemon/daemon.h"
#include "routes/server.h"
#include "worker/programs.h"
#include "worker/worker.h"

struct arguments {
	const char *data_dir, *config, *repo;
};

static int read_arguments(int argc, char **argv, struct arguments *arguments, struct error *err)
{
	static const struct option options[] = { { "data-dir", required_argument, NULL, 'd' },
						 { "config", required_argument, NULL, 'c' },
						 { "repo", required_argument, NULL, 'r' },
						 { 0 } };
	int letter = 0;

	while ((letter = getopt_long(argc, argv, "", options, NULL)) > 0 && letter != '?')
		*(letter == 'd' ? &arguments->data_dir :
		  letter == 'c' ? &arguments->config :
				  &arguments->repo) = optarg;
	if (letter == '?' || optind < argc || !arguments->data_dir)
		return error_set(err, FAULT_USAGE, "start the reconciler with 'paddock serve'");
	return 0;
}

static int serve(const struct arguments *arguments, struct error *err)
{
	scoped(config) config = { 0 };
	owned(daemon) daemon = NULL;
	owned(server) server = NULL;

	if (config_load(arguments->config, &config, err) < 0 || server_check(&config, err) < 0)
		return -1;
	if (arguments->repo)
		text_set(&config.repo, arguments->repo);
	programs_open();
	if (daemon_new(arguments->data_dir, &config, &daemon, err) < 0 ||
	    server_new(&daemon->routes, &server, err) < 0)
		return -1;

	owned(worker_standby) standby UNUSED = worker_standby_new(loop_events(daemon->loop));

	/* The loop itself answers the watchdog, so a reconciler that blocks is started again. */
	sd_event_set_watchdog(loop_events(daemon->loop), true);
	sd_notify(0, "READY=1");
	return daemon_run(daemon, err);
}

int main(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	scoped(error) err = { 0 };

	program_set_name();
	if (read_arguments(argc, argv, &arguments, &err) < 0 || serve(&arguments, &err) < 0)
		return error_report(&err);
	return EXIT_SUCCESS;
}
