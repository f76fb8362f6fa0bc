/*
 * Runs a task to its end for a caller who is at the other end of a socket of packets
 * (net/command_packets.h). Root's `paddock exec` and a caller of the API both get this.
 */
#pragma once

#include "model/terminal.h"
#include "node/services/task.h"

struct streamed_options {
	struct terminal terminal;
	int link;    /* the socket, which stays open; PACKET_EXIT is not sent here */
	int stop_fd; /* if it is ready, the task is ended as if the caller had hung up; or -1 */
	/* Called once the task runs; or NULL. */
	int (*started)(void *context, struct error *err);
	void *context;
};

/*
 * Fails only if the command did not start. Otherwise `outcome` has "transcript", and one of:
 * what task_end_to_json() gives; {error}; or {abandoned: true} if the caller hung up first.
 * The request's `stdio` is ignored, and SIGPIPE is ignored from then on.
 */
int streamed_run(const struct host *host, const struct task_request *request,
		 const struct streamed_options *options, json_t **outcome, struct error *err);
