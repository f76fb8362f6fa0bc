/*
 * A step brings one member to where it should be. None of them waits: each is
 * shown the units as they are now, does what can be done, and is called again
 * until it is done. That is how one thread starts many services at once.
 */
#pragma once

#include "node/apply/work.h"
#include "node/caps/cap_watch.h"
#include "node/network/probe.h"
#include "node/services/member.h"

struct step;

typedef int step_advance(struct work *work, struct step *step, const struct units *units,
			 struct error *err);

struct step {
	struct member member;
	step_advance *advance;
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

step_advance step_serve;    /* a long-running service, until it is ready */
step_advance step_once;	    /* a job or an `init`, unless it has been run */
step_advance step_run_now;  /* a job or a cron service, on request */
step_advance step_schedule; /* a cron service's timer */

void step_release(struct step *step);

/* The parts that steps share. */

/* The member runs in another version, which the step will stop. A job is left to end instead. */
bool step_runs_outdated(const struct step *step, const struct units *units);
/* Gets a unit out of the way. It is `clear` once it is down. */
int step_clear(struct work *work, const struct unit *unit, bool *clear, struct error *err);
/* Defines the member, and starts the unit of it that is named. */
int step_start(struct work *work, struct step *step, const char *unit, struct error *err);
/* Fails with how the member's process ended, followed by `remark`. */
int step_blame(struct work *work, const struct step *step, const char *remark, struct error *err);
/* "service 'api/2'", "job 'migrate'" or "init of service 'db'", for the caller to free. */
char *step_subject(const struct step *step);
/* Records that the member's job needs no run in its present version. */
int step_mark_done(struct work *work, const struct member *member, struct error *err);
/* Tells whether the member's last run, of whichever version, is recorded as a success. */
int step_is_marked_done(struct work *work, const struct member *member, bool *done,
			struct error *err);
/* Records how a job or an `init` ended, if it has; stopping its unit would lose that. */
int step_settle(struct work *work, const struct member *member, struct error *err);
