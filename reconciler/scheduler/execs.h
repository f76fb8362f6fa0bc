/*
 * Records the commands that `exec` runs in stacks: one commit before each starts, and one after it
 * has ended. The command itself is run elsewhere: by root's command line, which holds the
 * terminal, or by a worker.
 */
#pragma once

#include "ledger/ledger.h"
#include "node/node.h"

struct exec_start {
	const char *stack;
	const char *service; /* or NULL */
	const char *program;
	const char *arguments; /* their digest_arguments(), since they may hold secrets */
	const char *actor;
	pid_t pid; /* if this process ends first, the command counts as interrupted; or 0 */
};

struct execs *execs_new(struct loop *loop, struct ledger *ledger, const struct node *node);
/* Records those that are still open as interrupted. */
void execs_free(struct execs *execs);

/* Gives {operation, record} once the start is durable. */
int execs_begin(struct execs *execs, const struct exec_start *start, json_t **out,
		struct error *err);
/* `failure` says why the command could not be run, or is NULL. */
int execs_end(struct execs *execs, uint64_t operation, int exit_status, const char *failure,
	      struct error *err);
void execs_interrupt(struct execs *execs, uint64_t operation, const char *why);
