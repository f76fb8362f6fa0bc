/*
 * The control group of a task. It is below that of its holder's unit, which systemd has delegated.
 * So the task is under the stack's caps, and systemd ends it with the holder. The caller need not
 * have entered the host.
 */
#pragma once

#include "base/strings.h"
#include "node/systemd/host.h"

struct task_group {
	char *group;	       /* its path in each hierarchy */
	char *unified;	       /* its directory under version 2, or NULL */
	struct strings joined; /* the directories under version 1 that the task belongs in */
	struct strings made;   /* the directories that are the task's own; the first lists it all */
	char *freezer;	       /* see freezer_v1_group() */
};

/* `holder` is the path of the holder's group, and `name` is new in it. */
int task_group_make(struct task_group *task, const struct host *host, const char *stack,
		    const char *holder, const char *name, struct error *err);
/*
 * Forks into the group, and returns as fork() does. This is quicker than moving a process, for
 * which the kernel waits several milliseconds. If the new process cannot join, it gets -1 and
 * `forked`.
 */
pid_t task_group_fork(const struct task_group *task, bool *forked);
/* Signals each process of the task, except for one, which may be 0. */
void task_group_signal(const struct task_group *task, int signal, pid_t except);
/* How many processes the task has. */
size_t task_group_count(const struct task_group *task);
/* Kills what is left of the task, and removes its group. */
void task_group_release(struct task_group *task);

/* Adds the names of a holder's groups that contain the text. */
int task_groups_list(const struct host *host, const char *holder, const char *text,
		     struct strings *names, struct error *err);
/* Kills what is in those of its groups that are named, and removes them. */
int task_groups_remove(const struct host *host, const char *holder, const struct strings *names,
		       struct error *err);
