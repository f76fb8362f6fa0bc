/* Asking systemd about units, and telling it to start and stop them. */
#pragma once

#include <sys/types.h>

#include "base/strings.h"
#include "node/systemd/manager.h"

enum unit_state {
	UNIT_DOWN,
	UNIT_STARTING, /* a job is in this state for as long as it runs */
	UNIT_UP,
	UNIT_PAUSED, /* it ended, and is about to be restarted */
	UNIT_EXITED, /* with 0, and kept so that this can be read */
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
 * Replaces the list with the loaded units that match a glob, or have that very name. One that
 * the list had as up is taken to be loaded still, and so may come back as down, not absent.
 */
int units_list(struct host *host, const char *pattern, struct units *units, struct error *err);
/* The same for several names, which unlike a glob take no longer where there are many units. */
int units_list_named(struct host *host, const struct strings *names, struct units *units,
		     struct error *err);
/* A unit that is not listed is given as one that is down. */
const struct unit *units_find(const struct units *units, const char *name);
void units_release(struct units *units);
/* It has processes, or is about to have them again. */
bool unit_is_running(const struct unit *unit);

/* A service's main process, present or last. */
struct unit_process {
	pid_t pid;	    /* as the manager sees it; 0 once it has ended */
	int64_t started_ms; /* on the monotonic clock; 0 if it never did */
	int status;	    /* its exit status, or 128 plus the signal */
	int signal;
	bool timed_out;
};

int unit_process(struct host *host, const char *unit, struct unit_process *process,
		 struct error *err);
/* These two tell what is loaded, and load the unit if need be. */
int unit_description(struct host *host, const char *unit, char **description, struct error *err);
int unit_start_timeout(struct host *host, const char *unit, int64_t *timeout_s, struct error *err);

/* These only ask, and do not wait. To stop, signal or forget what is not there succeeds. */
int unit_start(struct host *host, const char *unit, struct error *err);
int unit_stop(struct host *host, const char *unit, struct error *err);
/* As unit_start(), but it is no error if the unit has RefuseManualStart=. */
int unit_try_start(struct host *host, const char *unit, bool *accepted, struct error *err);
/*
 * `whom` is "main" or "all". Before SIGKILL goes to what an ended command has left,
 * the relay among that is given up to a second to log the last lines.
 */
int unit_signal(struct host *host, const char *unit, const char *whom, int signal,
		struct error *err);
/* Lets systemd drop a unit that failed. */
int unit_forget(struct host *host, const char *unit, struct error *err);

/* Waits until a unit that was asked to start has done so or has not, and tells which. */
int unit_await_start(struct host *host, const char *unit, bool *active, struct error *err);
/*
 * Stops the units with these names or globs at once, waits for them within a bound, and
 * forgets those that failed.
 */
int units_stop(struct host *host, const struct strings *patterns, struct error *err);
/* The same for one. */
int units_stop_matching(struct host *host, const char *pattern, struct error *err);

/*
 * Reads the news that systemd has sent, waiting up to `timeout_ms` (-1: without
 * end) for any about a unit whose name starts with `prefix` or has it after the
 * "@". `changed`, unless NULL, tells whether there was any.
 */
int units_await(struct host *host, const char *prefix, int timeout_ms, bool *changed,
		struct error *err);
