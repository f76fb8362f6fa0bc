/*
 * A step brings one workload to where it should be. None of them waits: each is
 * shown the units as they are now, does what can be done, and is called again
 * until it is done. That is how one thread starts many services at once.
 */
#pragma once

#include "node/caps/cap_watch.h"
#include "node/network/probe.h"
#include "node/prepare/work.h"
#include "node/services/workload.h"

enum step_kind {
	STEP_SERVE,	      /* a long-running service, until it is ready */
	STEP_ONCE,	      /* a job or an `init`, unless it has been run */
	STEP_RUN_NOW,	      /* a job or a cron service, on request */
	STEP_SCHEDULE,	      /* a cron service's timer */
	STEP_JOB_IN_ROLLBACK, /* becomes STEP_ONCE or STEP_SKIP_JOB */
	STEP_SKIP_JOB,
};

struct step {
	struct workload workload;
	enum step_kind kind;
	bool again;    /* replace the unit even if it is up to date */
	bool for_life; /* once done, it stays so whatever changes */
	bool last;     /* it waits for every other step */
	bool started;  /* by this executor */
	bool done;
	char *obstacle;	       /* what it waits for, where its label would not tell; or NULL */
	struct cap_watch caps; /* of what runs to its end, once this executor has started it */

	/* For a service on its way to being ready. */
	int64_t deadline_ms;
	struct unit_process process;
	struct probe *probe;
	struct task *check; /* the present run of `ready.command` */
	int64_t next_check_ms;
	bool checked; /* `ready.command` has passed */
	char *complaint;
};

void step_release(struct step *step);

/* The parts that steps share. */

/* The workload runs in another version, which the step will stop. A job is left to end instead. */
bool step_runs_outdated(const struct step *step, const struct units *units);
/* Gets a unit out of the way. It is `clear` once it is down. */
int step_clear(struct work *work, const struct unit *unit, bool *clear, struct error *err);
/* Defines the workload, and starts the unit of it that is named. */
int step_start(struct work *work, struct step *step, const char *unit, struct error *err);
/* Fails with how the workload's process ended, followed by `remark`. */
int step_blame(struct work *work, const struct step *step, const char *remark, struct error *err);
/* "service 'api/2'", "job 'migrate'" or "init of service 'db'", for the caller to free. */
char *step_subject(const struct step *step);
