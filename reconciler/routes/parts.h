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
	struct runs *runs;
	struct call_workers *call_workers;
	struct status_sources status;
};
