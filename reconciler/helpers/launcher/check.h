/* One run of a test of a service: a request, a connection or a command. Nothing here blocks. */
#pragma once

#include "base/launch.h"
#include "net/probe.h"
#include "supervision/settings.h"

enum check_state { CHECK_IDLE, CHECK_RUNNING, CHECK_PASSED, CHECK_FAILED };

struct check {
	enum check_state state;
	char *failure;	  /* why it has failed; this quotes no output */
	char *last_words; /* the end of a failed command's output, or NULL */

	int64_t timeout_s, deadline_ms;
	struct probe *probe; /* or NULL */
	pid_t command;	     /* or 0 */
	int output;	     /* the command's, while there is one */
};

/* A command gets the sandbox and the environment of the launch. `port` may be 0. */
void check_start(struct check *check, const struct test *test, const struct launch *launch,
		 unsigned port, int64_t timeout_s);
/* Call it while the check runs, and again after check_wait_ms() or a SIGCHLD. */
void check_advance(struct check *check);
int check_wait_ms(const struct check *check);
/* Ends the check if it runs, and makes it idle. */
void check_release(struct check *check);
