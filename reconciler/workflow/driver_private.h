/* What driver.c and driver_land.c share. */
#pragma once

#include "loop/backoff.h"
#include "worker/subprocess.h"
#include "worker/worker.h"
#include "workflow/driver.h"

struct driver {
	struct daemon *daemon;
	struct run *run;
	char *stack, *branch;
	char *activity;
	char *pushed;	/* the last head that the remote has taken, or refused by a rule */
	char *unpushed; /* after such a refusal: why, and where the commits are; else NULL */

	/* The step under way. */
	bool busy;
	struct subprocess *child;
	struct worker *turn;
	struct action *action; /* if it has a "started" commit */
	uint64_t operation;
	const char *persona;
	char *handover; /* why the head is left for a person; NULL if it is being merged */

	uint64_t fetch; /* the follower's ticket for the merge, or 0 */
	unsigned failures;
	struct backoff backoff;
	struct alarm retry;
};

/* Each of these three makes one audit commit. Those with an outcome also hold the run as it is. */
void driver_tell(struct driver *driver, enum action_kind kind, enum result result, const char *why);
int driver_begin(struct driver *driver, enum action_kind kind, struct error *err);
void driver_end(struct driver *driver, enum result result, const char *summary);

/* Ends the step; with an error, as one that is to be tried again. */
void driver_finish(struct driver *driver, const struct error *failure);
/* Ends the run, and withdraws its stack in the same flush. */
void driver_conclude(struct driver *driver, enum run_phase phase, const char *reason);

int driver_push(struct driver *driver, const char *commit, const char *branch,
		void (*ended)(const struct subprocess_end *, void *), struct error *err);
/* For `ended`. If the push failed, this has finished the step. */
bool driver_has_pushed(struct driver *driver, const struct subprocess_end *how, const char *branch);

/* Fetches, and then merges the head; or, given a reason, leaves it for a person. */
int driver_land(struct driver *driver, const char *handover, struct error *err);
