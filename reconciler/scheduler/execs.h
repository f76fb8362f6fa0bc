/*
 * Records the commands that `exec` runs in stacks: one commit before each starts, and one after it
 * has ended. The command itself is run elsewhere: by root's command line, which holds the
 * terminal, or by a worker.
 *
 * Reading and writing a stack's files counts as such a command too. The trail says only what kind
 * of operation it was. The rest goes into the stack's transcript (ledger/transcripts.h).
 */
#pragma once

#include "ledger/ledger.h"
#include "node/node.h"
#include "scheduler/scheduler.h"

struct exec_start {
	const char *stack;
	const char *service; /* or NULL */
	bool root;	     /* asked for; a service with `user: root` makes it root too */
	const char *program;
	const char *arguments; /* their digest_arguments(), since they may hold secrets */
	const char *actor;
	pid_t pid; /* if this process ends first, the command counts as interrupted; or 0 */
	/* What the stack's transcript is to say of it: {kind}, and what that kind has. */
	const json_t *transcript;
};

struct exec_end {
	int exit_status;
	const char *failure;	  /* why the command could not be run, or NULL */
	const json_t *transcript; /* what the transcript is to say of its end, or NULL */
	bool interrupted;	  /* Paddock has ended it, and `failure` says why */
};

struct execs *execs_new(struct loop *loop, struct ledger *ledger, const struct node *node,
			const struct scheduler *scheduler);
/* Records those that are still open as interrupted. */
void execs_free(struct execs *execs);

/* Gives {operation, record} once the start is durable. Refuses root where it is not allowed now. */
int execs_begin(struct execs *execs, const struct exec_start *start, json_t **out,
		struct error *err);
int execs_end(struct execs *execs, uint64_t operation, const struct exec_end *end,
	      struct error *err);
/* The command runs as root, and that is no longer allowed. */
bool execs_has_lost_root(const struct execs *execs, uint64_t operation);
void execs_interrupt(struct execs *execs, uint64_t operation, const char *why);
