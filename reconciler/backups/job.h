/*
 * One backup, or one restore from a backup, from its first step to its last.
 *
 * A stack is busy only while its files are copied, which in the pool takes an instant. A worker
 * then sends that copy to the repository, however long that takes, while the stack can be updated
 * and repaired. A restore goes the other way: the worker makes a copy, and an action takes it.
 */
#pragma once

#include "scheduler/scheduler.h"
#include "scheduler/upkeep.h"

/* The parts of the reconciler that backups work with. */
struct backup_parts {
	struct loop *loop;
	const struct setup *setup;
	struct ledger *ledger;
	const struct node *node;
	struct scheduler *scheduler;
	struct upkeep *upkeep;
};

/* Everything in it is copied. */
struct backup_request {
	bool restores;
	const char *stack; /* NULL for the host's own files */
	const char *id;	   /* of the backup to restore; NULL for the newest */
	const char *actor, *why;
	/* Gets {operation, stack, summary} of a backup, and the operation of a restore. */
	struct reply reply;
};

struct backup_job *backup_job_new(const struct backup_parts *parts,
				  const struct backup_request *request);
/* Takes the next step, if one is due. Returns true once the job has ended and has answered. */
bool backup_job_advance(struct backup_job *job);
/* Ends it as interrupted, unless it has ended. Free the scheduler first. */
void backup_job_free(struct backup_job *job);
