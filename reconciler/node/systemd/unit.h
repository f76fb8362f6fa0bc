/*
 * Asking systemd about units, and telling it to start and stop them. Every call waits for an
 * answer.
 */
#pragma once

#include <sys/types.h>

#include "base/strings.h"
#include "node/systemd/manager.h"

enum unit_state {
	UNIT_DOWN,
	UNIT_STARTING, /* a job is in this state for as long as it runs */
	UNIT_UP,
	UNIT_PAUSED, /* it ended, and is about to be restarted */
	UNIT_EXITED, /* it exited with 0, and stays loaded to show that */
	UNIT_STOPPING,
	UNIT_FAILED,
};

struct unit {
	char *name, *description;
	enum unit_state state;
};

struct units {
	struct unit *items;
	size_t count;
};

/*
 * Replaces the list with the loaded units that match a glob or a name. A unit that was up in the
 * old list is assumed to be still loaded, so it may be listed as down where it would otherwise be
 * absent.
 */
int units_list(struct host *host, const char *pattern, struct units *units, struct error *err);
/* The same for several names. Unlike a glob, names stay quick where there are many units. */
int units_list_named(struct host *host, const struct strings *names, struct units *units,
		     struct error *err);
/* A unit that is not listed is given as one that is down. */
const struct unit *units_find(const struct units *units, const char *name);
void units_release(struct units *units);
/* True if the unit has processes, or is about to be restarted. */
bool unit_is_running(const struct unit *unit);

/* A service's main process, present or last. It is the launcher, which ends as the command does. */
struct unit_process {
	pid_t pid;	    /* as the manager sees it; 0 once it has ended */
	int64_t started_ms; /* on the monotonic clock; 0 if it never did */
	int status;	    /* its exit status, or 128 plus the signal */
	int signal;
	bool timed_out;
};

int unit_process(struct host *host, const char *unit, struct unit_process *process,
		 struct error *err);
/* The id of a service's control group of version 2, or 0 if it has none. */
int unit_group_id(struct host *host, const char *unit, uint64_t *id, struct error *err);
/* These two read a setting as systemd has it, and make it load the unit if need be. */
int unit_description(struct host *host, const char *unit, char **description, struct error *err);
int unit_start_timeout(struct host *host, const char *unit, int64_t *timeout_s, struct error *err);

/*
 * These queue a job, and do not wait for it. Stopping, signalling or forgetting a unit that is not
 * loaded succeeds.
 */
int unit_start(struct host *host, const char *unit, struct error *err);
int unit_stop(struct host *host, const char *unit, struct error *err);
/* As unit_start(), but it is no error if the unit has RefuseManualStart=. */
int unit_try_start(struct host *host, const char *unit, bool *accepted, struct error *err);
/* Signals every process of the unit. */
int unit_signal(struct host *host, const char *unit, int signal, struct error *err);
/* Lets systemd drop a unit that failed. */
int unit_reset_failed(struct host *host, const char *unit, struct error *err);

/* Waits until a unit that was asked to start has succeeded or failed, and tells which. */
int unit_await_start(struct host *host, const char *unit, bool *active, struct error *err);
/*
 * Stops all units with these names or globs together, waits for them for a limited time, and has
 * systemd forget those that failed.
 */
int units_stop(struct host *host, const struct strings *patterns, struct error *err);
/* The same for one. */
int units_stop_matching(struct host *host, const char *pattern, struct error *err);

/*
 * Reads the signals that systemd has sent. It waits up to `timeout_ms` (-1: for ever) for one about
 * a unit whose name starts with `prefix`, or has that after the "@". `changed`, unless it is NULL,
 * tells whether one came.
 */
int units_await(struct host *host, const char *prefix, int timeout_ms, bool *changed,
		struct error *err);
