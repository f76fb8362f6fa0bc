/* The observed state: what runs, as systemd last reported it. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "supervision/activity.h"
#include "supervision/cron_file.h"

enum instance_role {
	ROLE_MAIN,     /* the service's process; for a cron service, one run */
	ROLE_TIMER,    /* a cron service's timer */
	ROLE_INGRESS,  /* the sockets of a published service */
	ROLE_INTERNAL, /* the socket on the `port` of a service that overlaps, inside the stack */
	ROLE_LINK,     /* the socket on the port of a link, inside the stack that has the link */
	ROLE_ALLOW,    /* the socket file through which one other stack's links reach a service */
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

	/* From the instance's file; see supervision/instance_file.h. */
	unsigned port;
	bool unhealthy;
	int64_t unhealthy_at;
	char *unhealthy_cause; /* or NULL */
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
	struct activity activity;
	struct map cron; /* a service's name -> struct cron_history */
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

/* The last that is known of a stack's use. It is zeroed if nothing is. */
struct activity observed_activity(const struct observed *observed, const char *stack);
/* Likewise for the runs of one of its cron services. */
struct cron_history observed_cron(const struct observed *observed, const char *stack,
				  const char *service);

void observed_stack_free(struct observed_stack *stack);
void observed_release(struct observed *observed);
