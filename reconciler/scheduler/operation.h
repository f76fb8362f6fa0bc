/* One action on its way through an executor, from the "started" commit to its outcome. */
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

struct operation {
	const struct operation_parts *parts;
	struct action *action;
	struct reply reply; /* to the user who asked for it, if one did */
	uint64_t number;
	int64_t began_ms;
	int64_t started_us;	 /* by the date, to tell its lines in the logs from earlier ones */
	struct worker *executor; /* NULL before it is launched, and when it is over */
	char *progress;		 /* what the executor last said that it waits for */
	char *cancelled;	 /* why, if it was */
	struct outcome outcome;	 /* RESULT_STARTED until there is one */
	bool pinned;		 /* its first executor has looked up its images */
	bool launched;		 /* an executor of it has been let go */
	bool stop_only;		 /* see struct order */
	int64_t deadline_s;	 /* of its executor */
	bool over;		 /* the outcome is in the ledger */
};

/* Takes the action, and commits its start. */
struct operation *operation_begin(const struct operation_parts *parts, struct action *action,
				  struct reply reply);
/* Starts the executor, held back. If a token is awaited it does not: then call it again. */
void operation_load(struct operation *operation);
/* Lets an executor that is held back go. The start must be durable. */
void operation_launch(struct operation *operation);
/*
 * The same when the start could not be recorded. Only stopping goes ahead, also as the first half
 * of a removal. A user's `erase` is refused, and all else waits for another operation_load().
 */
void operation_launch_unrecorded(struct operation *operation, const struct error *cause);
/* It is about to delete data, and nothing of it has happened yet. */
bool operation_is_new_removal(const struct operation *operation);
/* Kills the executor; the operation ends as interrupted. */
void operation_cancel(struct operation *operation, const char *why);
/* Cancels it if it is not over, answers whoever waits, and frees it. */
void operation_free(struct operation *operation);

/* {operation, action, stack, started_us} and the outcome. */
json_t *operation_to_json(const struct operation *operation);
