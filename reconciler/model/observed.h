/* The observed state: what runs, as systemd last reported it. */
#pragma once

#include <sys/types.h>

#include "base/map.h"

enum instance_role {
	ROLE_MAIN,    /* the service's process; for a cron service, one run */
	ROLE_TIMER,   /* a cron service's timer */
	ROLE_INGRESS, /* the sockets of a published service */
};

enum instance_state {
	INSTANCE_STOPPED,
	INSTANCE_STARTING,
	INSTANCE_RUNNING,    /* also a timer that is set and a socket that listens */
	INSTANCE_RESTARTING, /* it ended, and systemd is about to start it again */
	INSTANCE_STOPPING,
	INSTANCE_DONE, /* a job that exited with 0 */
	INSTANCE_FAILED,
};

struct instance {
	char *service;
	unsigned replica; /* from 1 */
	enum instance_role role;
	enum instance_state state;
	char *unit;
	pid_t pid;	    /* of the command, as this process sees it; or 0 */
	unsigned restarts;  /* by systemd, since Paddock last started it */
	int64_t started_at; /* when the main process last started, or 0 */
};

enum sandbox_state {
	SANDBOX_RUNNING,
	SANDBOX_ABSENT,	  /* its holder has died or was stopped */
	SANDBOX_OUTDATED, /* an earlier Paddock has started it, in the sandbox of that version */
};

struct observed_stack {
	enum sandbox_state sandbox;
	bool stale; /* something changed, and the new state is not in yet */
	struct {
		struct instance *items;
		size_t count;
	} instances;
};

struct observed {
	bool known; /* false while systemd cannot be asked */
	/* Name -> struct observed_stack. A stack is absent if it has no unit that is loaded. */
	struct map stacks;
};

/* True if decisions may rest on what is known of this stack. */
bool observed_is_current(const struct observed *observed, const char *stack);
/* NULL where no such unit is loaded, which means that it is stopped. */
const struct instance *observed_instance(const struct observed *observed, const char *stack,
					 const char *service, unsigned replica,
					 enum instance_role role);

void observed_stack_free(struct observed_stack *stack);
void observed_release(struct observed *observed);
