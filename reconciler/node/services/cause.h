/*
 * Finding an outside cause for a command's failure, such as a cap, which its exit status does not
 * show.
 */
#pragma once

#include "node/caps/cap_watch.h"

struct failed_unit {
	const char *unit;
	int status;		      /* as a shell gives it */
	const struct cap_watch *caps; /* of its slice, since before its start; or NULL */
};

/*
 * A clause such as "it hit the memory cap of 64M", for the caller to free; or NULL if neither
 * the kernel nor systemd knows of a cause. The unit must still be loaded.
 */
char *cause_of_failure(struct host *host, const struct failed_unit *failed);
/* The same for a task, from cap_watch_start_group(). Its group must still be there. */
char *cause_in_group(const struct cap_watch *caps);
