/*
 * An operation is one action from its "started" commit to its outcome. The work is done by an
 * executor: a paddock-node process that carries out one order.
 */
#pragma once

#include "ledger/ledger.h"
#include "ledger/setup.h"
#include "loop/reply.h"
#include "node/node.h"
#include "scheduler/disk_monitor.h"
#include "scheduler/github_tokens.h"
#include "worker/worker.h"

/* The parts of the reconciler that every operation works with. */
struct operation_parts {
	struct loop *loop;
	const struct setup *setup;
	struct ledger *ledger;
	struct node *node;
	struct github_tokens *tokens;
	struct disk_monitor *disks;
};

enum operation_state {
	/* Its start is committed, and it needs an executor: its first, or the next of several. */
	OPERATION_PENDING,
	OPERATION_HELD,	   /* the executor loads, and waits until the start is durable */
	OPERATION_RUNNING, /* the executor acts on the machine */
	OPERATION_ENDED,   /* its outcome is committed */
};

/* Only operation.c changes the members. */
struct operation {
	const struct operation_parts *parts;
	enum operation_state state;
	struct action *action;
	struct reply reply;	 /* to the user who asked for it, if one did */
	uint64_t number;	 /* on the audit trail; 0 if it is not there */
	int64_t began_ms;	 /* by the monotonic clock */
	int64_t started_us;	 /* by the date, to tell its lines in the logs from earlier ones */
	struct worker *executor; /* while it is held or running; otherwise NULL */
	int64_t deadline_s;	 /* of that executor */
	char *progress;		 /* what it last said that it waits for */
	char *cancelled;	 /* why it was cancelled, or NULL */
	struct outcome outcome;	 /* RESULT_STARTED until there is one */
	bool pinned;		 /* an earlier executor has looked up the digests of its images */
	bool has_acted;		 /* one of its executors has been running */
	bool stop_only;		 /* see struct order */
};

/* Takes the action, and commits its start. One that changes only a record has then ended. */
struct operation *operation_begin(const struct operation_parts *parts, struct action *action,
				  struct reply reply);
/* Starts the executor of a pending operation, held. It stays pending while it awaits a token. */
void operation_load(struct operation *operation);
/* Lets a held executor act, and does nothing in any other state. The start must be durable. */
void operation_launch(struct operation *operation);
/*
 * The same when the start could not be recorded. Only what the action's traits allow goes ahead,
 * which is stopping. A user's `erase` is refused, and everything else becomes pending again.
 */
void operation_launch_unrecorded(struct operation *operation, const struct error *cause);
/* It is about to delete data, and nothing of it has happened yet. */
bool operation_is_new_removal(const struct operation *operation);
/* Kills the executor. The operation then ends as interrupted. */
void operation_cancel(struct operation *operation, const char *why);
/* Ends it as interrupted unless it has ended, answers the user who asked for it, and frees it. */
void operation_free(struct operation *operation);

/*
 * {operation, action, stack, started_us}, the outcome, and the "checkpoint" that it took, if any.
 */
json_t *operation_to_json(const struct operation *operation);
