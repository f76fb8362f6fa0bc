/* The parts that a status is read from. Making one changes none of them. */
#pragma once

#include "ledger/pusher.h"
#include "scheduler/scheduler.h"

struct status_sources {
	const struct loop *loop;
	const struct setup *setup;
	const struct ledger *ledger;
	const struct pusher *pusher;
	const struct node *node;
	const struct tracker *tracker;
	const struct scheduler *scheduler;
	const struct disk_meter *disk_meter;
};
