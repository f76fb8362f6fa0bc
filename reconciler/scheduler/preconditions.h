/* Whether a stack is in a state in which a user may act on it. */
#pragma once

#include "ledger/ledger.h"
#include "plan/plan.h"

/*
 * Checks a user's action against the stack as it is now, and fills in what follows from that.
 * It is called again in each pass for as long as the action waits.
 */
int preconditions_check(const struct ledger *ledger, const struct situation *situation,
			struct action *action, struct error *err);
/* The record of a stack that is on the machine, and is neither suspended nor being removed. */
int require_running_record(const struct ledger *ledger, const char *stack,
			   const struct record **record, struct error *err);
