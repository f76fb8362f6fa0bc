/* What users may ask of one stack. */
#pragma once

#include "daemon/daemon.h"

/*
 * Checks a user's action against the stack as it is now, and fills in what follows
 * from that. It is called again on each pass while the action waits for its turn.
 */
int ask_check(const struct daemon *daemon, struct action *action, struct error *err);

/* The record of a stack that is on the machine and not on its way out. */
int ask_running_record(const struct daemon *daemon, const char *stack, const struct record **record,
		       struct error *err);
