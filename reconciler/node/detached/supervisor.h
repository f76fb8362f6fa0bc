/*
 * The supervisor of a detached command: the process that runs it as a task, keeps its output,
 * passes input and requests on, and writes down its end. It deals only with the files of
 * supervision/detached/files.h, so it neither waits for a reader nor needs the reconciler.
 */
#pragma once

#include "model/terminal.h"
#include "node/services/task.h"

struct supervised {
	const char *directory;
	struct task_request request; /* without `stdio` */
	struct terminal terminal;
	const struct buffer *input; /* all of its input; NULL if that comes through `attach` */
};

struct supervisor;

/*
 * `control` is the reading end of DETACHED_CONTROL, and stays the caller's. This returns once the
 * program runs. If that cannot be run, it writes the command's end and fails.
 */
int supervisor_start(const struct host *host, const struct supervised *command, int control,
		     struct supervisor **out, struct error *err);
/* Returns once the command has ended, and its end is written. */
int supervisor_run(struct supervisor *supervisor, struct error *err);
/* Kills whatever is left of the command. */
void supervisor_free(struct supervisor *supervisor);
DEFINE_OWNED(supervisor)
