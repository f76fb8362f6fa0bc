/*
 * Prints a line on standard error if a blocking step takes long, so that the user knows what a
 * command is waiting for.
 */
#pragma once

#include <sys/types.h>

struct notice {
	pid_t printer; /* or -1, if none could be started */
};

/*
 * Call this before the step. A subprocess prints the line, so that no signal or thread disturbs the
 * step.
 */
struct notice notice_if_slow(const char *text);
/* Call this after the step. If the line has not been printed yet, it never is. */
void notice_release(struct notice *notice);
