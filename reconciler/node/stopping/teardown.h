/*
 * Stopping and removing a stack's units. It works from what is on the machine, and needs no spec.
 * Enter the host first.
 */
#pragma once

#include "node/systemd/unit.h"

/*
 * Adds the name of every unit of the stack that is loaded or has a drop-in, except for its
 * slices. `loaded` gets those that are loaded.
 */
int teardown_list(struct host *host, const char *stack, struct strings *names, struct units *loaded,
		  struct error *err);
/* Stops those units of the stack, as stop_order.h tells, and removes their files. */
int teardown_units(struct host *host, const char *stack, const struct strings *names,
		   struct error *err);
/* Leaves nothing of the stack but its data. `notices` is as for sandbox_take_notices(). */
int teardown_stack(struct host *host, const char *stack, struct strings *notices,
		   struct error *err);
