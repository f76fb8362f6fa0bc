/*
 * A task that a user runs from a shell, as if it were a local command.
 *
 * The caller relays streams and signals. The task itself belongs to a supervisor,
 * a child in a session of its own, which ends the task and reports on it even
 * if the caller is killed along with its whole process group.
 */
#pragma once

#include "node/services/task.h"

/*
 * Called once, normally in the supervisor, with the exit status or else the reason
 * why the command did not run. If it fails, the user sees a warning.
 */
typedef int interactive_reporter(int status, const char *failure, void *context, struct error *err);

/*
 * Returns the exit status as a shell gives it, or -1. The request's `stdio` and
 * `env` are filled in here. The signals that it passes on stay blocked.
 * `cause` gets that of struct task_end, for the caller to free.
 */
int interactive_run(const char *data_dir, const struct task_request *request,
		    interactive_reporter *report, void *context, char **cause, struct error *err);
