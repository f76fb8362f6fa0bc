/*
 * Deciding. Nothing in this folder reads a file, a clock or a socket: the same
 * situation always gives the same plan, in the daemon and in `paddock plan`.
 */
#pragma once

#include "model/action.h"
#include "model/desired.h"
#include "model/observed.h"
#include "spec/host/config.h"

struct situation {
	const struct desired *desired; /* NULL if unknown, which is never the same as empty */
	/* While `desired` is unknown: the branch as last fetched, or NULL. It only bounds stacks.
	 */
	const struct desired *last_fetched;
	bool awaits_git; /* the first fetch is under way and may withdraw a grant, so nothing starts
			  */
	const struct map *records;	 /* record_key() -> struct record */
	const struct observed *observed; /* NULL if unknown */
	const struct strings *leftovers; /* names with anything on the machine; NULL if unknown */
	const struct pairs *storage_faults;   /* stack -> what is wrong with its disk; or NULL */
	const struct host_limits *limits;     /* of the host's file; NULL away from a host */
	const struct children *host_children; /* likewise */
	const struct pairs *overbooked; /* stacks that are only imagined to have room; or NULL */
	int64_t keep_removed_s;
	int64_t now;

	/* Stacks that a user is waiting for. Either may be NULL. */
	const struct strings *hurried; /* their back-off is over */
	const struct strings *retried; /* so is it for these, and what failed is tried again */
};

struct plan {
	struct map actions;  /* stack name -> struct action: the one next step of each */
	struct map deferred; /* the same, for steps that have to wait for another stack */
	int64_t wake_at;     /* when time alone will change the plan, or 0 */
};

void plan_make(const struct situation *situation, struct plan *plan);
void plan_release(struct plan *plan);

/* The release that Git declares for a stack, or NULL. */
struct release *situation_wanted(const struct situation *situation, const char *stack);
/* What was last found wrong with a stack's disk, or NULL. */
const char *situation_storage_fault(const struct situation *situation, const char *stack);
