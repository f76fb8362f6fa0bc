/* Why a unit's command failed, where that was not its own doing and its status does not tell. */
#pragma once

#include "node/caps/cap_watch.h"

struct failed_unit {
	const char *stack, *unit;
	int status;		      /* as a shell gives it */
	const struct cap_watch *caps; /* of its slice, since before its start; or NULL */
	bool alone; /* that slice is its own, and the kernel has counted its OOM kills there */
};

/*
 * A clause such as "it hit the memory cap of 64M", for the caller to free; or NULL if neither
 * the kernel nor systemd knows of a cause. The unit must still be loaded.
 */
char *cause_of_failure(struct host *host, const struct failed_unit *failed);
