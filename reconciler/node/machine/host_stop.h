/* Stopping every stack, and removing all that Paddock has added to the machine but data. */
#pragma once

#include "base/error.h"

/*
 * Leaves no process, unit, mount, control group or user record. Succeeds if nothing runs, and also
 * clears up after a host that died.
 */
int host_stop(const char *data_dir, struct error *err);
/* The same for a caller that holds host_lock(). */
int host_clear(const char *data_dir, struct error *err);
