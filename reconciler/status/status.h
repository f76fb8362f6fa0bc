/* The status of the host and its stacks, as `status --json` and the API give it. */
#pragma once

#include "ledger/pusher.h"
#include "scheduler/scheduler.h"

/* The parts that a status is read from. Making one changes none of them. */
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

/* With a name, `stacks` holds that one alone, if it exists. */
json_t *status_report(const struct status_sources *sources, const char *stack);
/* One item of `stacks`, or NULL. It reads no file, and so leaves `capacity` and `storage` null. */
json_t *status_stack(const struct status_sources *sources, const char *name);
/* Fails unless the stack is recorded or declared. */
int status_check_name(const struct status_sources *sources, const char *stack, struct error *err);
/* Git could not be read, or holds an invalid spec. */
bool status_has_git_errors(const struct status_sources *sources);
