/*
 * A process that the event loop watches. It has a deadline, and dies with the process that started
 * it. Use it for stock programs such as git; Paddock's own are workers (worker/worker.h).
 */
#pragma once

#include <systemd/sd-event.h>

#include "base/process.h"

struct subprocess;

struct subprocess_end {
	bool ok;		 /* it exited with 0 */
	bool late;		 /* it was killed at its deadline */
	bool killed;		 /* by any signal */
	const char *how;	 /* "exited with status 1", "was killed by signal 9", ... */
	const char *output;	 /* its standard output, less what `line` was given */
	const char *stderr_text; /* its standard error, unless that is shared */
};

struct subprocess_options {
	const char *input; /* or NULL */
	bool interactive;  /* in place of `input`, it gets what subprocess_send_line() sends */
	size_t output_max; /* it is killed for more output, or a longer line; 0 is 64 MiB */
	int64_t timeout_ms;
	bool shares_stderr;
	/* Gets each line of its standard output as it comes; or NULL. */
	void (*line)(const char *line, void *context);
	/* Called last, from the loop; the subprocess is freed when it returns. */
	void (*ended)(const struct subprocess_end *end, void *context);
	void *context;
};

int subprocess_start(sd_event *loop, const struct process *process,
		     const struct subprocess_options *options, struct subprocess **out,
		     struct error *err);
/* Never blocks. A subprocess that has closed its input does not get the line. */
void subprocess_send_line(struct subprocess *subprocess, const char *line);
/* The subprocess reads the end of its input after the lines that were sent. */
void subprocess_end_input(struct subprocess *subprocess);
/* A descriptor that an interactive one has passed back on its input, or -1. Never blocks. */
int subprocess_take_descriptor(struct subprocess *subprocess);
/* Replaces the deadline by one that counts from this call. */
void subprocess_set_deadline(struct subprocess *subprocess, int64_t timeout_ms);
void subprocess_clear_deadline(struct subprocess *subprocess);
/* Kills it and whatever it started. `ended` follows as usual. */
void subprocess_kill(struct subprocess *subprocess);
/* The same, but waits, and frees the subprocess without calling `ended`. Takes NULL. */
void subprocess_free(struct subprocess *subprocess);
/* As subprocess_free(), but with SIGTERM, on which git removes its lock files. */
void subprocess_terminate(struct subprocess *subprocess);

/* Blocks until it and its forks have ended, or until the deadline. Their output is dropped. */
void subprocess_linger(const struct subprocess *subprocess, int64_t deadline_ms);
