/*
 * Starts the command of root's `paddock exec`, without a worker.
 *
 * The task is run by a supervisor, a subprocess in a session of its own. That ends the task and
 * reports its result even if the caller's whole process group is killed.
 */
#pragma once

#include "model/terminal.h"
#include "node/services/task.h"

/*
 * Called once, normally in the supervisor, with what streamed_run() gave, or with {error} if the
 * command did not run. If it fails, PACKET_EXIT gains "warning".
 */
typedef int interactive_reporter(const json_t *outcome, void *context, struct error *err);

/* Returns the caller's end of a socket of packets (net/command_packets.h), or -1. */
int interactive_start(const char *data_dir, const struct task_request *request,
		      const struct terminal *terminal, interactive_reporter *report, void *context,
		      struct error *err);
