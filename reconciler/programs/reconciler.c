/*
 * paddock-reconciler: what `paddock serve` becomes. This file only makes the parts, gives each the
 * others that it uses, and calls them in order. docs/architecture.md says what each is for.
 */
#include <getopt.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "backups/backups.h"
#include "base/log.h"
#include "base/text.h"
#include "front/front.h"
#include "ledger/packer.h"
#include "ledger/reserve.h"
#include "model/layout.h"
#include "notify/notifier.h"
#include "routes/call_workers.h"
#include "routes/events/feed.h"
#include "routes/front/passes.h"
#include "routes/propose/proposer.h"
#include "routes/server.h"
#include "routes/signin/sign_ins.h"
#include "scheduler/detached/table.h"
#include "scheduler/disk_meter.h"
#include "scheduler/execs.h"
#include "scheduler/waiters.h"
#include "status/pull_reports.h"
#include "status/usage_history.h"
#include "worker/programs.h"
#include "worker/worker.h"
#include "workflow/runs.h"

/* No part sees this. The routes get `routes`, and the rest of them only their own arguments. */
struct reconciler {
	struct route_parts routes;
	struct setup *setup;
	struct forge_queue *forge;
	struct github_tokens *github_tokens;
	struct pusher *pusher;
	struct packer *packer;
	struct pull_reports *pull_reports;
	struct notifier *notifier;
};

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

static void pass(void *context)
{
	const struct reconciler *all = context;
	const struct route_parts *parts = &all->routes;

	node_pass(parts->node);
	tracker_pass(parts->tracker);
	/* Before, so that a site is private before its stack is; after, for the new records. */
	front_pass(parts->front);
	command_table_pass(parts->commands);
	passes_drop_ended(parts->passes);
	/* Before, for the tokens that operations wait for; after, for the records that changed. */
	github_tokens_pass(all->github_tokens);
	scheduler_pass(parts->scheduler);
	github_tokens_pass(all->github_tokens);
	front_pass(parts->front);
	runs_pass(parts->runs);
	backups_pass(parts->backups);
	upkeep_pass(parts->upkeep);
	if (!ledger_is_dirty(parts->ledger))
		node_collect_images(parts->node);
	pusher_pass(all->pusher);
	waiters_pass(parts->waiters);
	pull_reports_pass(all->pull_reports);
	notifier_pass(all->notifier);
	event_feed_pass(parts->event_feed);
	packer_pass(all->packer);
}

/* Makes the parts that cannot fail to start. */
static void start_parts(struct reconciler *all)
{
	struct route_parts *parts = &all->routes;
	struct setup *setup = all->setup;
	struct loop *loop = parts->loop;
	struct ledger *ledger = parts->ledger;
	struct node *node = parts->node;

	all->forge = forge_queue_new(loop_events(loop), &setup->config->forge, &setup->remote);
	parts->tracker = tracker_new(loop, setup, ledger, all->forge);
	parts->front = front_new(loop, setup, ledger, node, parts->tracker);
	all->github_tokens = github_tokens_new(loop, setup, ledger, node);
	parts->scheduler = scheduler_new(loop, setup, ledger, node, parts->tracker,
					 all->github_tokens);
	all->pusher = pusher_new(loop, setup, ledger);
	all->packer = packer_new(loop, setup, ledger);
	parts->waiters = waiters_new(loop, ledger, node, parts->tracker, parts->scheduler,
				     all->pusher);
	parts->execs = execs_new(loop, ledger, node, parts->scheduler);
	parts->commands = command_table_new(&(struct command_parts){
		loop, setup->data_dir, ledger, parts->keyring, node, parts->scheduler });
	parts->runs = runs_new(&(struct workflow_parts){ loop, setup, ledger, node, parts->tracker,
							 parts->scheduler, all->forge,
							 parts->keyring });
	parts->proposer = proposer_new(all->forge);
	parts->sign_ins = sign_ins_new(loop, setup, ledger, parts->keyring);
	parts->disk_meter = disk_meter_new(loop, setup->data_dir, node, ledger_records(ledger));
	parts->upkeep = upkeep_new(loop, setup->data_dir, ledger, node);
	parts->backups = backups_new(&(struct backup_parts){ loop, setup, ledger, node,
							     parts->scheduler, parts->upkeep });
	parts->status = (struct status_sources){
		loop, setup,	      ledger,		all->pusher,
		node, parts->tracker, parts->scheduler, parts->disk_meter
	};
	all->pull_reports = pull_reports_new(loop, &parts->status, all->forge);
	all->notifier = notifier_new(loop, &parts->status);
	parts->usage_history = usage_history_new(loop, &parts->status);
	parts->event_feed = event_feed_new(parts);
	parts->call_workers = call_workers_new(loop, setup, parts->execs);
}

/* Each ends what it has under way, and answers whoever waits for it. The stacks go on running. */
static void stop_parts(struct reconciler *all)
{
	struct route_parts *parts = &all->routes;

	parts->stopping = true;
	event_feed_free(take(parts->event_feed));
	usage_history_free(take(parts->usage_history));
	disk_meter_free(take(parts->disk_meter));
	call_workers_free(take(parts->call_workers));
	notifier_free(take(all->notifier));
	pull_reports_free(take(all->pull_reports));
	proposer_free(take(parts->proposer));
	runs_free(take(parts->runs));
	command_table_free(take(parts->commands));
	execs_free(take(parts->execs));
	waiters_free(take(parts->waiters));
	packer_free(take(all->packer));
	pusher_free(take(all->pusher));
	scheduler_free(take(parts->scheduler));
	backups_free(take(parts->backups));
	github_tokens_free(take(all->github_tokens));
	front_free(take(parts->front));
	tracker_free(parts->tracker);
	forge_queue_free(take(all->forge));
	upkeep_free(take(parts->upkeep));
	/* Last, since each answer to a person confirms their session. */
	sign_ins_free(take(parts->sign_ins));
}

static int open_node(struct loop *loop, const struct setup *setup, const struct ledger *ledger,
		     struct node **out, struct error *err)
{
	/* This writes a few small files, and must work on a full disk so that stacks expire. */
	reserve_give_up_some(setup->data_dir);

	int result = node_open(loop, setup->data_dir, setup->config, ledger_records(ledger), out,
			       err);

	reserve_fill(setup->data_dir);
	return result;
}

static int serve(const char *data_dir, const struct config *config, struct error *err)
{
	owned(char) keys = layout_path(data_dir, LAYOUT_API_KEYS);
	struct reconciler all = { 0 };
	owned(setup) setup = NULL;
	owned(ledger) ledger = NULL;
	owned(keyring) keyring = NULL;
	owned(loop) loop = NULL;
	owned(node) node = NULL;
	owned(passes) passes = NULL;
	owned(server) server = NULL;

	if (setup_new(data_dir, config, &setup, err) < 0 ||
	    ledger_open(data_dir, setup->settings.host, &ledger, err) < 0 ||
	    keyring_open(keys, &keyring, err) < 0 || loop_new(&loop, err) < 0 ||
	    open_node(loop, setup, ledger, &node, err) < 0)
		return -1;
	all = (struct reconciler){ { loop, setup, ledger, keyring, node }, setup };
	if (passes_open(&all.routes, &passes, err) < 0)
		return -1;
	all.routes.passes = passes;
	if (server_new(&all.routes, &server, err) < 0)
		return -1;

	owned(worker_standby) standby UNUSED = worker_standby_new(loop_events(loop));

	/* The loop itself answers the watchdog, so a reconciler that blocks is started again. */
	sd_event_set_watchdog(loop_events(loop), true);
	sd_notify(0, "READY=1");
	start_parts(&all);
	log_info("following %s as host '%s', on the %s runtime", setup->remote.shown_url,
		 setup->settings.host, node_runtime_name(node));

	int result = loop_run(loop, pass, &all, err);

	stop_parts(&all);
	return result < 0 ? -1 : reserve_flush(data_dir, ledger, err);
}

static int run(int argc, char **argv, struct error *err)
{
	struct arguments arguments = { 0 };
	scoped(config) config = { 0 };

	if (read_arguments(argc, argv, &arguments, err) < 0 ||
	    config_load(arguments.config, &config, err) < 0 || server_check(&config, err) < 0)
		return -1;
	if (arguments.repo)
		text_set(&config.repo, arguments.repo);
	umask(022);
	programs_open();
	return serve(arguments.data_dir, &config, err);
}

int main(int argc, char **argv)
{
	scoped(error) err = { 0 };

	program_set_name();
	return run(argc, argv, &err) < 0 ? error_report(&err) : EXIT_SUCCESS;
}
