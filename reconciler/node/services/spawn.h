/*
 * Running the launcher without systemd. The new process first takes on what systemd would have
 * given a unit, so that a task owes nothing to the shell or the worker that has started it.
 */
#pragma once

#include "base/launch.h"
#include "node/caps/task_group.h"

struct spawn {
	const struct launch *launch;
	const struct task_group *group;
	pid_t holder; /* whose limits and processors it gets; as the manager sees it */
	int oom_score;
	const int *stdio;	/* three descriptors above 2, or NULL */
	const char *identifier; /* without `stdio`, its output goes to the journal under this */
	int start_pipe;		/* see LAUNCH_START_FD; 0 is none */
};

/*
 * Returns the launcher's pid, or -1. It is the caller's subprocess, and dies with the caller. This
 * does not wait for it to start, which in a frozen stack it would not.
 */
pid_t spawn_launcher(const struct host *host, const struct spawn *spawn, struct error *err);
