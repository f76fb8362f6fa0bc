/*
 * Running a task from a user's shell as if it were a local command, for root's `paddock exec`.
 *
 * The caller relays streams and signals. The task itself is run by a supervisor, a subprocess in a
 * session of its own. That ends the task and reports its result even if the caller's whole process
 * group is killed.
 */
#pragma once

#include "node/services/task.h"

/*
 * Called once, normally in the supervisor, with the exit status or else the reason
 * why the command did not run. If it fails, the user sees a warning.
 */
typedef int interactive_reporter(int status, const char *failure, void *context, struct error *err);

/*
 * Returns the exit status as a shell gives it, or -1. It fills in the request's `stdio`
 * itself. The signals that it relays stay blocked afterwards. `cause` gets the cause from struct
 * task_end, for the caller to free.
 */
int interactive_run(const char *data_dir, const struct task_request *request,
		    interactive_reporter *report, void *context, char **cause, struct error *err);
