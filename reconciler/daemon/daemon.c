#include "daemon/daemon.h"

#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "forge/queue.h"
#include "ledger/packer.h"
#include "ledger/pusher.h"
#include "ledger/reserve.h"
#include "model/layout.h"
#include "routes/call_workers.h"
#include "scheduler/execs.h"
#include "scheduler/github_tokens.h"
#include "scheduler/scheduler.h"
#include "scheduler/waiters.h"
#include "status/pull_reports.h"
#include "workflow/runs.h"

static void on_pass(void *context)
{
	struct daemon *daemon = context;

	node_pass(daemon->node);
	tracker_pass(daemon->tracker);
	/* Before, for the tokens that operations wait for; after, for the records that changed. */
	github_tokens_pass(daemon->github_tokens);
	scheduler_pass(daemon->scheduler);
	github_tokens_pass(daemon->github_tokens);
	runs_pass(daemon->runs);
	if (!ledger_is_dirty(daemon->ledger))
		node_collect_images(daemon->node);
	pusher_pass(daemon->pusher);
	waiters_pass(daemon->waiters);
	pull_reports_pass(daemon->pull_reports);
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
	daemon->routes = (struct route_parts){ daemon->loop, daemon->setup };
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

	daemon->scheduler = scheduler_new(daemon->loop, daemon->setup, daemon->ledger, daemon->node,
					  daemon->tracker, daemon->github_tokens);
	daemon->pusher = pusher_new(daemon->loop, daemon->setup, daemon->ledger);
	daemon->packer = packer_new(daemon->loop, daemon->setup, daemon->ledger);
	daemon->waiters = waiters_new(daemon->loop, daemon->ledger, daemon->tracker,
				      daemon->scheduler, daemon->pusher);
	daemon->execs = execs_new(daemon->loop, daemon->ledger, daemon->node);
	daemon->status = (struct status_sources){ daemon->loop,	    daemon->setup, daemon->ledger,
						  daemon->pusher,   daemon->node,  daemon->tracker,
						  daemon->scheduler };

	daemon->runs = runs_new(daemon);

	daemon->pull_reports = pull_reports_new(daemon->loop, &daemon->status, daemon->forge);

	daemon->call_workers = call_workers_new(daemon->loop, daemon->setup, daemon->execs);
	daemon->routes = (struct route_parts){
		daemon->loop,  daemon->setup,	daemon->ledger,	      daemon->keyring,
		daemon->node,  daemon->tracker, daemon->scheduler,    daemon->waiters,
		daemon->execs, daemon->runs,	daemon->call_workers, daemon->status
	};

	log_info("following %s as host '%s', on the %s runtime", daemon->setup->remote.shown_url,
		 daemon->setup->settings.host, node_runtime_name(daemon->node));

	int result = loop_run(daemon->loop, on_pass, daemon, err);

	call_workers_free(take(daemon->call_workers));

	pull_reports_free(take(daemon->pull_reports));

	runs_free(take(daemon->runs));

	execs_free(take(daemon->execs));
	waiters_free(take(daemon->waiters));
	packer_free(take(daemon->packer));
	pusher_free(take(daemon->pusher));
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
	keyring_free(daemon->keyring);
	ledger_free(daemon->ledger);
	setup_free(daemon->setup);
	free(daemon);
}
