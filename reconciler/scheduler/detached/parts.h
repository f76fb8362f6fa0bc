/* The parts of the reconciler that looking after detached commands needs. */
#pragma once

#include "identity/keyring.h"
#include "ledger/ledger.h"
#include "node/node.h"
#include "scheduler/scheduler.h"

struct command_parts {
	struct loop *loop;
	const char *data_dir;
	struct ledger *ledger;
	const struct keyring *keyring;
	const struct node *node;
	const struct scheduler *scheduler;
};
