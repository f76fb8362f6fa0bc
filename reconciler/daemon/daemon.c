#include "daemon/daemon.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "forge/queue.h"
#include "ledger/packer.h"
#include "ledger/pusher.h"
#include "ledger/reserve.h"
#include "model/layout.h"
#include "plan/explain.h"
#include "routes/deputies.h"
#include "scheduler/disk_monitor.h"
#include "scheduler/execs.h"
#include "scheduler/github_tokens.h"
#include "scheduler/scheduler.h"
#include "scheduler/sweeper.h"
#include "scheduler/sync.h"
#include "scheduler/vigil.h"
#include "status/pull_reports.h"
#include "workflow/runs.h"

struct situation daemon_situation(const struct daemon *daemon)
{
	const struct config *config = daemon->setup->config;

	return (struct situation){
		.desired = tracker_desired(daemon->tracker),
		.last_fetched = tracker_last_fetched(daemon->tracker),
		.awaits_git = tracker_awaits_first_fetch(daemon->tracker),
		.records = ledger_records(daemon->ledger),
		.observed = node_observed(daemon->node),
		.leftovers = &daemon->leftovers,
		.storage_faults = &daemon->storage_faults,
		.limits = &config->limits,
		.host_children = &config->children,
		.keep_removed_s = config->keep_removed_s,
		.now = clock_now(),
	};
}

/* The planner sees only records, where work under way looks like work that was cut short. */
static void mark_under_way(const struct daemon *daemon, struct plan *plan)
{
	list_each (entry, &plan->actions) {
		const struct operation *operation = scheduler_operation(daemon->scheduler,
									entry->key);
		struct action *action = entry->value;

		if (operation && operation->action->kind == action->kind && action->release &&
		    release_equal(operation->action->release, action->release))
			text_set(&action->why, "already under way");
	}
}

json_t *daemon_explain(const struct daemon *daemon, const struct desired *desired,
		       const struct map *records)
{
	struct situation situation = daemon_situation(daemon);
	scoped(plan) plan = { 0 };

	situation.desired = desired;
	situation.records = records;
	plan_make(&situation, &plan);
	mark_under_way(daemon, &plan);
	return plan_explain(&situation, &plan);
}

static void on_pass(void *context)
{
	struct daemon *daemon = context;

	node_pass(daemon->node);
	tracker_pass(daemon->tracker);
	/* Before, for the tokens that operations wait for; after, for the records that changed. */
	github_tokens_pass(daemon->github_tokens);
	scheduler_pass(daemon->scheduler);
	github_tokens_pass(daemon->github_tokens);
	vigils_pass(daemon->vigils);
	runs_pass(daemon->runs);
	if (!ledger_is_dirty(daemon->ledger))
		node_collect_images(daemon->node);
	publisher_pass(daemon->publisher);
	syncs_pass(daemon->syncs);
	reporter_pass(daemon->reporter);
	packer_pass(daemon->packer);
}

int daemon_new(const char *data_dir, const struct config *config, struct daemon **out,
	       struct error *err)
{
	owned(daemon) daemon = xalloc(sizeof(*daemon));
	owned(char) keys = layout_path(data_dir, LAYOUT_API_KEYS);

	umask(022);
	if (setup_new(data_dir, config, &daemon->setup, err) < 0 ||
	    ledger_open(data_dir, daemon->setup->settings.host, &daemon->ledger, err) < 0 ||
	    keyring_open(keys, &daemon->keyring, err) < 0 || loop_new(&daemon->loop, err) < 0)
		return -1;
	/* A boot writes a few small files, and what expires after it may be what fills the disk. */
	reserve_give_up_some(data_dir);

	int connected = node_open(daemon->loop, data_dir, config, ledger_records(daemon->ledger),
				  &daemon->node, err);

	reserve_fill(data_dir);
	if (connected < 0)
		return -1;
	*out = take(daemon);
	return 0;
}

int daemon_run(struct daemon *daemon, struct error *err)
{
	daemon->forge = forge_queue_new(loop_events(daemon->loop), &daemon->setup->config->forge,
					&daemon->setup->remote);

	daemon->tracker = tracker_new(daemon->loop, daemon->setup, daemon->ledger, daemon->forge);

	daemon->github_tokens = github_tokens_new(daemon->loop, daemon->setup, daemon->ledger,
						  daemon->node);

	daemon->scheduler = scheduler_new(daemon);
	daemon->publisher = publisher_new(daemon);
	daemon->sweeper = sweeper_new(daemon);
	daemon->disk_monitor = disk_monitor_new(daemon);
	daemon->packer = packer_new(daemon);
	daemon->syncs = syncs_new(daemon);
	daemon->vigils = vigils_new(daemon);
	daemon->sessions = sessions_new(daemon);

	daemon->runs = runs_new(daemon);

	daemon->reporter = reporter_new(daemon);

	daemon->deputies = deputies_new(daemon);

	log_info("following %s as host '%s', on the %s runtime", daemon->setup->remote.shown_url,
		 daemon->setup->settings.host, node_runtime_name(daemon->node));

	int result = loop_run(daemon->loop, on_pass, daemon, err);

	deputies_free(take(daemon->deputies));

	reporter_free(take(daemon->reporter));

	runs_free(take(daemon->runs));

	sessions_free(take(daemon->sessions));
	vigils_free(take(daemon->vigils));
	syncs_free(take(daemon->syncs));
	packer_free(take(daemon->packer));
	disk_monitor_free(take(daemon->disk_monitor));
	sweeper_free(take(daemon->sweeper));
	publisher_free(take(daemon->publisher));
	scheduler_free(take(daemon->scheduler));

	github_tokens_free(take(daemon->github_tokens));

	tracker_free(daemon->tracker);

	forge_queue_free(take(daemon->forge));

	return result < 0 ? -1 : reserve_flush(daemon->setup->data_dir, daemon->ledger, err);
}

void daemon_free(struct daemon *daemon)
{
	if (!daemon)
		return;
	node_free(daemon->node);
	loop_free(daemon->loop);
	strings_release(&daemon->leftovers);
	strings_release(&daemon->unrecorded);
	pairs_release(&daemon->storage_faults);
	keyring_free(daemon->keyring);
	ledger_free(daemon->ledger);
	setup_free(daemon->setup);
	free(daemon);
}
