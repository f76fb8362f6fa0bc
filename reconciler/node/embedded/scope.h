/*
 * Gives the embedded host a systemd scope on a machine that runs systemd with version 2 of control
 * groups.
 *
 * There, a group that holds a process cannot pass controllers on, so nothing below the caller's own
 * group could be capped. The machine's systemd is asked for a scope beside that group instead. The
 * scope ends with its last process.
 */
#pragma once

#include "node/embedded/hierarchies.h"

bool scope_is_needed(const struct hierarchies *all);

/* Moves the caller into a new scope in its own slice, and updates `all` to match. */
int scope_enter(const char *name, struct hierarchies *all, struct error *err);
