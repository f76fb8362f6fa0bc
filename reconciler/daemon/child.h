/* A process that the event loop looks after: it has a deadline, and dies with the daemon. */
#pragma once

#include <systemd/sd-event.h>

#include "base/process.h"
#include "git/remote.h"

struct child;

struct child_end {
	bool ok;		/* it exited with 0 */
	bool late;		/* it was killed at its deadline */
	bool killed;		/* by any signal */
	const char *how;	/* "exited with status 1", "was killed by signal 9", ... */
	const char *output;	/* what was not handed over line by line */
	const char *complaints; /* its standard error, unless that is shared */
};

struct child_options {
	const char *input; /* or NULL */
	int64_t timeout_ms;
	bool shares_stderr;
	bool held; /* it loads, and then waits in child_await_word() for child_let_go() */
	/* Gets each line of its standard output as it comes; or NULL. */
	void (*line)(const char *line, void *context);
	/* Called last, from the loop; the child is freed when it returns. */
	void (*ended)(const struct child_end *end, void *context);
	void *context;
};

int child_start(sd_event *loop, const struct process *process, const struct child_options *options,
		struct child **out, struct error *err);
bool child_is_held(const struct child *child);
void child_let_go(struct child *child);
/* For the child itself. */
int child_await_word(struct error *err);
/* Kills it and whatever it started. `ended` follows as usual. */
void child_kill(struct child *child);
/* The same, but waits, and frees the child without calling `ended`. Takes NULL. */
void child_free(struct child *child);
/* As child_free(), but with SIGTERM, on which git removes its lock files. */
void child_terminate(struct child *child);

/* Tells why a git command on the remote failed. */
void child_explain_git(const struct child_end *end, const struct remote *remote, struct error *err);
/* Blocks until whatever holds its output has ended, or until then. The output is dropped. */
void child_linger(const struct child *child, int64_t deadline_ms);
