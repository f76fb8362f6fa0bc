/* What one run writes to the audit trail. Each commit with an outcome also stores the run. */
#pragma once

#include "ledger/ledger.h"

#define TRAILER_RUN "Paddock-Run"

struct run_log {
	struct ledger *ledger;
	struct run *run;     /* the ledger's own */
	const char *persona; /* whose turn the commits are about, or NULL */
	/* The action that has a "started" commit and no outcome yet, or NULL. */
	struct action *open;
	uint64_t operation;
};

/* Records something that takes no time, as one commit. */
void run_log_event(struct run_log *log, enum action_kind kind, enum result result, const char *why);
/* Records the start of an action, and makes that durable. */
int run_log_begin(struct run_log *log, enum action_kind kind, const char *why, struct error *err);
/* Records the outcome of the open action. It does nothing if there is none. */
void run_log_end(struct run_log *log, enum result result, const char *summary);
