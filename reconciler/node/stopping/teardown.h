/* Taking units away. It goes by what is on the machine, and needs no spec. Enter the host first. */
#pragma once

#include "node/systemd/unit.h"

/*
 * Adds every unit of the stack that is loaded or has a drop-in, but its network and slice.
 * `loaded` becomes units_list() of them.
 */
int teardown_list(struct host *host, const char *stack, struct strings *names, struct units *loaded,
		  struct error *err);
/* Stops those units of the stack, as stop_order.h tells, and removes their files. */
int teardown_units(struct host *host, const char *stack, const struct strings *names,
		   struct error *err);
/* Leaves nothing of the stack but its data. */
int teardown_stack(struct host *host, const char *stack, struct error *err);
