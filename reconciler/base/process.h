/* Runs other programs. They are started from an argument list, never through a shell. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/strings.h"

struct process {
	struct strings argv;   /* the program is looked up in PATH */
	const char *program;   /* the file to run in place of argv[0], borrowed; or NULL */
	struct pairs env;      /* laid over the caller's environment; a NULL value removes */
	const char *directory; /* to start in, borrowed; NULL is the caller's */
	uid_t user;	       /* and its only group; 0 leaves them the caller's */
	int kept_fd;	       /* a descriptor above 2 that it inherits under its number; or 0 */
	struct buffer *errors; /* if process_run() fails, gets its standard error; or NULL */
};

void process_release(struct process *process);

/*
 * Starts the process with the three standard descriptors given (-1 is
 * /dev/null) and no others but `kept_fd`. It leads a new session, so it has no
 * terminal to prompt on and kill(-pid) reaches its children too. It dies with the caller.
 * A program that is not installed is FAULT_MISSING.
 */
int process_start(const struct process *process, const int stdio[3], pid_t *pid, struct error *err);

/*
 * Runs the process to its end, with `input` (or nothing) on its standard input,
 * and adds its standard output to `output` unless that is NULL. Any exit but 0
 * is an error that quotes the last line of its standard error.
 */
int process_run(const struct process *process, const char *input, int64_t timeout_ms,
		struct buffer *output, struct error *err);
/* The same for input that is not text. */
int process_feed(const struct process *process, const void *input, size_t size, int64_t timeout_ms,
		 struct buffer *output, struct error *err);

/* Returns an anonymous file that holds the bytes, positioned at its start; or -1 with errno set. */
int process_input(const void *bytes, size_t size);

/* Ends the caller with the exit status or the signal of a status from waitpid(). */
_Noreturn void process_exit_like(int status);
