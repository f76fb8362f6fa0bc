/* A line on standard error that appears only if a blocking step is not over soon. */
#pragma once

#include <sys/types.h>

struct notice {
	pid_t printer; /* or -1, if none could be started */
};

/* The line is printed by a child process, so the step is not disturbed by a signal or a thread. */
struct notice notice_if_slow(const char *text);
/* Says that the step is over. */
void notice_release(struct notice *notice);
