/*
 * A step brings one workload to the state that it should be in. A step never waits: it is given the
 * present state of the units, does what it can, and is called again until it is done. That is how
 * one thread starts many services at once.
 *
 * Each kind of step has its own file. This one has what they share, and steps.h runs them.
 */
#pragma once

#include "net/probe.h"
#include "node/caps/cap_watch.h"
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
	bool again;	/* replace the unit even if it is up to date */
	bool only_once; /* once done, it stays so whatever changes */
	bool last;	/* it waits for every other step */
	bool started;	/* by this worker */
	bool done;
	bool candidate;	       /* it overlaps, and is not in its route's `serving` yet */
	bool replaces;	       /* it overlaps, and the replica's other slot serves meanwhile */
	char *waiting_for;     /* what it waits for, to show in place of its label; or NULL */
	struct cap_watch caps; /* of a job or an `init` that this worker has started */

	/* For a service on its way to being ready. */
	int64_t deadline_ms;
	struct unit_process process;
	struct probe *probe;
	struct task *check; /* the present run of `ready.command` */
	int64_t next_check_ms;
	bool checked; /* `ready.command` has passed */
	char *unready_reason;
};

void step_release(struct step *step);

/* The functions below are for the kinds of steps. */

/*
 * True if the workload runs in another version or is to be restarted, so that the step will stop
 * it. A job or a cron service's run is left to end instead.
 */
bool step_runs_outdated(const struct step *step, const struct units *units);
/* Stops a unit, or resets one that failed. `clear` tells whether it is down already. */
int step_clear(struct work *work, const struct unit *unit, bool *clear, struct error *err);
/* Defines the workload, and starts `unit`, which is either its service or its timer. */
int step_start(struct work *work, struct step *step, const char *unit, struct error *err);
/* Fails with how the workload's process ended, followed by `remark`. */
int step_blame(struct work *work, const struct step *step, const char *remark, struct error *err);
