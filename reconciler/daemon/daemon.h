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
#include "plan/plan.h"

struct daemon {
	struct loop *loop;
	struct setup *setup;
	struct ledger *ledger;
	struct node *node;

	struct forge_queue *forge;

	struct tracker *tracker;

	struct github_tokens *github_tokens;

	struct scheduler *scheduler;
	struct strings leftovers, unrecorded;
	struct pairs storage_faults;
	struct sweeper *sweeper;
	struct disk_monitor *disk_monitor;
	struct vigils *vigils;
	struct syncs *syncs;
	struct sessions *sessions;
	struct publisher *publisher;
	struct packer *packer;

	struct runs *runs;

	struct reporter *reporter;

	struct keyring *keyring;
	struct deputies *deputies;
};

/* Takes the data directory and the runtime. The config must outlive the daemon. */
int daemon_new(const char *data_dir, const struct config *config, struct daemon **out,
	       struct error *err);
/* Until SIGTERM or SIGINT. Then it ends what is under way and answers whoever waits. */
int daemon_run(struct daemon *daemon, struct error *err);
/* The stacks go on. */
void daemon_free(struct daemon *daemon);
DEFINE_OWNED(daemon)

struct situation daemon_situation(const struct daemon *daemon);
json_t *daemon_explain(const struct daemon *daemon, const struct desired *desired,
		       const struct map *records);
