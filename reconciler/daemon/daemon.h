/* The reconciler's parts, joined. */
#pragma once

#include "desired/tracker.h"
#include "identity/keyring.h"
#include "ledger/ledger.h"
#include "ledger/setup.h"
#include "loop/alarm.h"
#include "loop/loop.h"
#include "loop/reply.h"
#include "node/node.h"
#include "routes/parts.h"
#include "status/status.h"

struct daemon {
	struct loop *loop;
	struct setup *setup;
	struct ledger *ledger;
	struct node *node;

	struct forge_queue *forge;

	struct tracker *tracker;

	struct github_tokens *github_tokens;

	struct scheduler *scheduler;
	struct pusher *pusher;
	struct packer *packer;
	struct waiters *waiters;
	struct execs *execs;
	struct status_sources status;

	struct runs *runs;

	struct pull_reports *pull_reports;

	struct keyring *keyring;
	struct call_workers *call_workers;
	struct route_parts routes;
};

/* Takes the data directory and the runtime. The config must outlive the daemon. */
int daemon_new(const char *data_dir, const struct config *config, struct daemon **out,
	       struct error *err);
/* Until SIGTERM or SIGINT. Then it ends what is under way and answers whoever waits. */
int daemon_run(struct daemon *daemon, struct error *err);
/* The stacks go on. */
void daemon_free(struct daemon *daemon);
DEFINE_OWNED(daemon)
