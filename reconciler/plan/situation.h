/* Everything that the planner decides from. It borrows all of it. */
#pragma once

#include "model/desired.h"
#include "model/observed.h"
#include "spec/host/config.h"

struct situation {
	const struct desired *desired; /* NULL if unknown, which is never the same as empty */
	/* While `desired` is unknown: the last fetch, or NULL. It only limits stacks. */
	const struct desired *last_fetched;
	/* The first fetch is under way. It may withdraw a grant, so nothing starts yet. */
	bool awaits_git;

	const struct map *records;	 /* record_key() -> struct record */
	const struct map *requests;	 /* name -> struct stack_request; or NULL */
	const struct observed *observed; /* NULL if unknown */
	const struct strings *leftovers; /* names with anything on the machine; NULL if unknown */
	const struct pairs *storage_faults;   /* stack -> what is wrong with its disk; or NULL */
	const struct host_limits *limits;     /* from the host's file; NULL if there is no host */
	const struct children *host_children; /* likewise */
	/* For plan_between(): the stacks that had no room before the change either. Or NULL. */
	const struct pairs *overbooked;
	int64_t keep_removed_s;
	int64_t now;

	/* The names of stacks that a user is waiting for. Each list may be NULL. */
	const struct strings *awaited;	 /* for an action that needs them awake */
	const struct strings *hurried;	 /* `paddock sync`: these skip their back-off */
	const struct strings *retried;	 /* `sync --retry`: these also run again what has failed */
	const struct strings *refreshed; /* `secret set`: likewise, but no interrupted job */
};

/* The release that Git declares for a stack, or NULL. */
struct release *situation_wanted(const struct situation *situation, const char *stack);
/* What was last found wrong with a stack's disk, or NULL. */
const char *situation_storage_fault(const struct situation *situation, const char *stack);
