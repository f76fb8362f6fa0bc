/* Makes the request for a task out of a command that a user has given to `exec`. */
#pragma once

#include "model/exec_command.h"
#include "node/services/task.h"

/* The request, and what it points to. Release it also after a failure. */
struct user_task {
	struct task_request request;
	struct record *record;
	char *source;
	struct exec_command parsed; /* only user_task_from_json() fills this */
};

/* `record` is what execs_begin() gave. The command must outlast the task. */
int user_task_prepare(const char *data_dir, const json_t *record,
		      const struct exec_command *command, struct user_task *task,
		      struct error *err);
/* The same from a worker's arguments, {data_dir, record, command, timeout_s}. */
int user_task_from_json(const json_t *arguments, struct user_task *task, struct error *err);
void user_task_release(struct user_task *task);
