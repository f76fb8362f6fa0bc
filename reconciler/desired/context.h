/* The parts of the reconciler that the modules of this folder work with. The tracker owns this. */
#pragma once

#include "desired/readers.h"
#include "ledger/ledger.h"
#include "loop/loop.h"

struct tracker_context {
	struct loop *loop;
	struct setup *setup;
	struct ledger *ledger;
	struct readers *readers;
	struct signatures *signatures; /* NULL for a host without `trust` */
	uint64_t repo_changes; /* counts the fetches that have moved a ref of one of the `repos` */
};
