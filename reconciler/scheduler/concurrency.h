/*
 * The rules for how many operations run at once, and for which action cancels which. They are
 * pure: the scheduler applies them.
 */
#pragma once

#include "scheduler/operation.h"

enum {
	/* Lasting stacks and temporary ones each have this many operations to themselves. */
	OPERATIONS_MAX = 16,
	/* Each kind has this many more that only removals and restrictions may use. */
	OPERATIONS_KEPT_FOR_URGENT = 8,
	/* An operation keeps a processor busy for about this long. Afterwards it mostly waits. */
	OPERATION_STARTUP_MS = 1000,
	/* Most operations end within this, so until then only an urgent action cancels one. */
	OPERATION_GRACE_MS = 3000,
};

/* What is under way, and so decides whether another operation may begin. */
struct concurrency {
	const struct map *records;
	const struct map *operations; /* record_key() -> struct operation */
	size_t starting_max;	      /* of one kind of stack, within OPERATION_STARTUP_MS */
};

/* The action's stack has no operation, and its kind of stack has room for one more. */
bool concurrency_has_room(const struct concurrency *concurrency, const struct action *action);
/*
 * Too many operations have only just begun. systemd tells every executor of every change to any
 * unit, so starting more than the processors can serve would only make more work.
 */
bool concurrency_must_pace(const struct concurrency *concurrency, const struct action *action,
			   int64_t now_ms);

struct preemption {
	const char *why; /* for the trail; NULL if the action has to wait for the operation's end */
	bool after_grace; /* not before the operation is OPERATION_GRACE_MS old */
};

/* Whether the action cancels the one that is under way on the stack with this record. */
struct preemption concurrency_preemption(const struct record *record,
					 const struct action *under_way,
					 const struct action *action);
