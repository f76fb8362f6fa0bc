/*
 * A task is one command, run once in a sandbox. It has a control group but no unit, and is the
 * caller's subprocess, so nothing here talks to systemd. The caller need not have entered the host.
 */
#pragma once

#include "base/json.h"
#include "base/launch.h"
#include "node/sandbox/holder.h"

struct task_request {
	const struct record *record;
	const struct service *service; /* whose environment, /src and workdir; NULL: the stack's */
	unsigned replica;	       /* for PADDOCK_REPLICA; 0 is the first */
	unsigned port;		       /* for PORT; 0 is the service's */
	const struct strings *argv;
	const struct pairs *env; /* overrides the service's variables; or NULL */
	const char *cwd;	 /* see struct exec_command */
	const char *source;	 /* storage_source_path() of the same record and service */

	/*
	 * Set either `stdio` or `label`. A terminal on stdio[0] becomes the controlling terminal.
	 */
	const int *stdio;  /* three descriptors, which stay the caller's */
	const char *label; /* output goes to the log */
	bool repeated;	   /* it is run in a loop, so each run may log only a little */
	int start_pipe;	   /* see LAUNCH_START_FD; it stays the caller's, and 0 is none */

	int64_t timeout_s; /* after which it is ended; 0 is never */
	bool root;	   /* in the stack's user namespace; the caller has checked the grant */

	/*
	 * Runs it in the turn's sandbox, which the caller has started. It has a /tmp of its own
	 * there, and the stack's services can neither see nor signal its processes.
	 */
	bool isolated;
};

struct task_end {
	bool ended;
	int status; /* as a shell gives it: the exit status, or 128 plus the signal */
	int signal; /* that killed it, or 0 */
	bool timed_out;
	size_t left_running; /* processes that outlasted the command, and end with the task */
	/*
	 * An outside cause of its failure, such as "it hit the memory cap of 64M"; or NULL. It
	 * lasts as long as the task.
	 */
	const char *cause;
};

/* Gives {exit_status, timed_out, cause, left_running}. */
json_t *task_end_to_json(const struct task_end *end);

struct task;

/* Adds the arguments that run one of Paddock's scripts, with none of the stack's variables. */
void task_add_script(struct strings *argv, const char *script, const char *name);

/*
 * A stack that has no sandbox on this host is FAULT_MISSING. The task of a user or of a persona
 * first waits for a sleeping stack to wake, and then keeps it awake.
 */
int task_start(const struct host *host, const struct task_request *request, struct task **out,
	       struct error *err);
/* The same for a launch that the caller has described, in place of the request's command. */
int task_start_launch(const struct host *host, const struct task_request *request,
		      enum holder_kind kind, struct launch *launch, struct task **out,
		      struct error *err);
/* Sends a signal to the command. */
void task_signal(struct task *task, int signal);

/* Has it end as if its time were up: all its processes get SIGTERM, and later SIGKILL. */
void task_time_out(struct task *task);
/* The directory of its control group. */
const char *task_directory(const struct task *task);

/*
 * Checks whether the task has ended, without waiting for that. While `ended` is false, call it
 * again when task_descriptor() is readable or task_wait_ms() has passed, as poll() takes them.
 * The descriptor may change between calls.
 */
int task_poll(struct task *task, struct task_end *end, struct error *err);
int task_descriptor(const struct task *task);
int task_wait_ms(const struct task *task);
int task_wait(struct task *task, struct task_end *end, struct error *err);

/* Kills whatever is left of the task. The host must still be open. */
void task_free(struct task *task);
DEFINE_OWNED(task)

/*
 * Kills what is left of tasks whose callers were killed. Only the stack's executor may call this,
 * while it has no task.
 */
int tasks_end_abandoned(const struct host *host, const struct record *record, struct error *err);
