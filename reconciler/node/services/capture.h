/* Running a task to its end, and keeping a bounded amount of what it prints. */
#pragma once

#include "base/head_tail.h"
#include "node/services/task.h"

struct capture {
	int stop_fd; /* set by the caller, or 0; if it is ready, the task is cancelled */
	struct task_end end;
	char *cause; /* what `end.cause` points to, since the task is gone */
	struct buffer output, errors;
	bool truncated; /* it printed more than the limit on one of the two; the rest is dropped */
	struct head_tail output_ends, errors_ends; /* of all that it printed */
};

/* Returns a sealed file with the bytes, to serve as `input`; or -1 with errno set. */
int capture_seal_input(const struct buffer *bytes);

/*
 * The request's `stdio` and `label` are ignored. `input` stays the caller's, and must be a
 * pipe or a sealed file, since the stack gets it; -1 is nothing.
 */
int capture_run(const struct host *host, const struct task_request *request, int input,
		size_t limit, struct capture *capture, struct error *err);
void capture_release(struct capture *capture);
