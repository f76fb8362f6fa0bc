/*
 * A task is one command, run once in a stack's sandbox as a transient unit.
 * The caller need not have entered the host.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/definition.h"

struct task_request {
	const struct record *record;
	const struct service *service; /* whose environment, /src and workdir; NULL: the stack's */
	unsigned replica;	       /* for PADDOCK_REPLICA; 0 is the first */
	const struct strings *argv;
	const struct pairs *env; /* overrides the service's variables; or NULL */
	const char *source;	 /* storage_source_path() of the same record and service */

	/*
	 * Set either `stdio` or `label`. A terminal on stdio[0] becomes the controlling terminal.
	 */
	const int *stdio;  /* three descriptors, which stay the caller's */
	const char *label; /* output goes to the log; the stack's next converge ends the task */

	int64_t timeout_s; /* after which it is ended; 0 is never */
	bool root;	   /* in the stack's user namespace; the caller has checked the grant */

	/*
	 * Isolates the task from the stack's services: it has a /tmp of its own, and they can
	 * neither see nor inspect its processes. A converge does not end it. A stack has only one
	 * such task at a time.
	 */
	bool isolated;
};

struct task_end {
	bool ended;
	int status; /* as a shell gives it: the exit status, or 128 plus the signal */
	int signal; /* that killed it, or 0 */
	bool timed_out;
	/*
	 * An outside cause of its failure, such as "it hit the memory cap of 64M"; or NULL. It
	 * lasts as long as the task.
	 */
	const char *cause;
};

struct task;

/* A stack that has no sandbox on this host is FAULT_MISSING. */
int task_start(struct host *host, const struct task_request *request, struct task **out,
	       struct error *err);
/*
 * Starts a task in another sandbox than the stack's. The caller provides the settings and the
 * launch file.
 */
int task_start_defined(struct host *host, const char *stack, const char *unit,
		       const struct definition *definition, int64_t timeout_s, struct task **out,
		       struct error *err);
/* Ends the stack's task that is `isolated`, if a crash has left one. */
void task_end_isolated(struct host *host, const char *stack);
/* Sends a signal to the command, as kill() would. */
int task_signal(struct task *task, int signal, struct error *err);

/*
 * Checks whether the task has ended, without waiting for that. While `ended` is false, call it
 * again whenever sd_bus_get_fd(host_bus()) is readable, and after task_signal().
 */
int task_poll(struct task *task, struct task_end *end, struct error *err);
int task_wait(struct task *task, struct task_end *end, struct error *err);
/* Like task_poll(), for a caller that reads systemd's signals itself with units_await(). */
int task_look(struct task *task, struct task_end *end, struct error *err);

/*
 * Kills whatever is left of the task and removes its unit. Until then systemd
 * holds copies of `stdio`, so a pipe does not reach its end. The host must still be open.
 */
void task_free(struct task *task);
DEFINE_OWNED(task)
