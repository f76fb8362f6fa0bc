/* The parts of the reconciler that the runs of workflows use. A run owns none of them. */
#pragma once

#include "desired/tracker.h"
#include "forge/queue.h"
#include "identity/keyring.h"
#include "scheduler/scheduler.h"

struct workflow_parts {
	struct loop *loop;
	const struct setup *setup;
	struct ledger *ledger;
	struct node *node;
	struct tracker *tracker;
	struct scheduler *scheduler;
	struct forge_queue *forge;
	const struct keyring *keyring;
};
