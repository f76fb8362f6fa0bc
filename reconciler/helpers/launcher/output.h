/*
 * Relays a command's output to the journal, within the log cap. The journal's socket cannot be
 * opened as /dev/stdout, and would let the command log without a cap. So the command gets a pipe.
 */
#pragma once

#include "helpers/launcher/log_cap.h"

struct output {
	int pipe; /* the end to read; -1 once it has ended, or if there is nothing to relay */
	struct log_cap cap;
};

/*
 * Makes the pipe if standard output is a socket, and otherwise leaves `writer` alone. Returns -1
 * with errno set on failure.
 */
int output_open(struct output *output, struct log_cap_options options, int *writer);
/* Call this when the pipe is `readable`, or log_cap_wait_ms() has passed. */
void output_relay(struct output *output, bool readable);
/* Logs what the command has written so far, and then "paddock: " and the line. */
void output_add_note(struct output *output, const char *line);
/*
 * Call this when the command has ended. It logs all that the command wrote. If other processes
 * still have the pipe, it forks one that relays their output until the last has closed it.
 */
void output_finish(struct output *output);
void output_release(struct output *output);
