/* A command that has been started, and the one place where the launcher waits. */
#pragma once

#include "base/launch.h"
#include "helpers/launcher/output.h"
#include "helpers/launcher/unit.h"

struct running {
	const struct launch *launch;
	struct unit *unit;
	int manager; /* a socket for sd_notify(3), or -1 */
	int signals;
	struct output output;

	pid_t command;
	bool ended;
	int status;	    /* once it has, as waitpid() gives it */
	bool asked_to_stop; /* by systemd; only for a supervised unit */
};

/* Starts the command, and tells systemd its pid. */
int running_start(struct running *running, struct log_cap_options log, struct error *err);
/*
 * Waits for one event, but no longer than poll() would with that timeout. It relays output and
 * signals, and notes the end of the command.
 */
void running_wait(struct running *running, int timeout_ms);
/* Adds a line of Paddock's own to the log, after all that the command has written so far. */
void running_log(struct running *running, const char *format, ...) PRINTF_LIKE(2);
/* Changes the unit's status text, which makes the reconciler look at it again. */
void running_report(const struct running *running, const char *remark);
/* Tells systemd that the unit is stopping, and that the launcher keeps the time limits for that. */
void running_report_stop(const struct running *running);
void running_release(struct running *running);
