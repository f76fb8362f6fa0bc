/*
 * The calls that a worker answers because they would make the loop wait: `exec`, `diff`, and
 * reading logs or the audit trail. A worker is killed when its caller abandons the call,
 * or when its command runs as root and that is withdrawn.
 */
#pragma once

#include "ledger/setup.h"
#include "loop/loop.h"
#include "routes/call.h"
#include "scheduler/execs.h"

struct call_work {
	const char *kind;  /* one of the handlers of programs/node.c */
	json_t *arguments; /* gains "data_dir" */
	int64_t timeout_s;
	const char *actor;
	/*
	 * The operation from execs_begin(), which ends with the worker; or 0. The member
	 * "transcript" of the worker's result then goes to execs_end(), and not to the caller.
	 */
	uint64_t exec;
	struct reply reply;
	/*
	 * For a command's stream (net/command_packets.h); or NULL. The worker passes the caller's
	 * end of a socket of packets and its own, and then reports progress. It has no deadline.
	 * Its result, or its failure, is sent as PACKET_EXIT once the end of `exec` is committed.
	 */
	stream_opener *open_stream;
};

struct call_workers *call_workers_new(struct loop *loop, const struct setup *setup,
				      struct execs *execs);
/* Kills the workers, and tells their callers that the reconciler is stopping. */
void call_workers_free(struct call_workers *workers);

/* Fails if too many workers run. Call it before the start of the work is recorded. */
int call_workers_check_room(struct call_workers *workers, const char *actor, struct error *err);
/* The work is always replied to, from the loop. */
void call_workers_start(struct call_workers *workers, const struct call_work *work);
