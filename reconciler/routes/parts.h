/* The parts of the reconciler that the routes use. The routes own none of them. */
#pragma once

#include "desired/tracker.h"
#include "identity/keyring.h"
#include "ledger/ledger.h"
#include "ledger/setup.h"
#include "loop/loop.h"
#include "loop/reply.h"
#include "node/node.h"
#include "status/status.h"

struct route_parts {
	struct loop *loop;
	const struct setup *setup;
	struct ledger *ledger;
	struct keyring *keyring;
	struct node *node;
	struct tracker *tracker;
	struct scheduler *scheduler;
	struct waiters *waiters;
	struct execs *execs;
	struct command_table *commands;
	struct runs *runs;
	struct proposer *proposer;
	struct call_workers *call_workers;
	struct forwards *forwards;	 /* the server makes and frees this one */
	struct mcp_servers *mcp_servers; /* and this one */
	struct disk_meter *disk_meter;
	struct upkeep *upkeep;
	struct backups *backups;
	struct front *front;
	struct sign_ins *sign_ins;
	struct passes *passes;
	struct event_feed *event_feed;
	struct usage_history *usage_history;
	struct status_sources status;
	bool stopping; /* the parts are being freed, so no call may take a further step */
};
