/*
 * Room for an embedded host on a machine whose own systemd runs version 2 of control groups.
 * No controller can be had below a group that holds the caller, so nothing there could be capped.
 * The machine's systemd is asked for a scope beside it instead, which ends with its last process.
 */
#pragma once

#include "node/embedded/hierarchies.h"

bool scope_is_needed(const struct hierarchies *all);

/* Moves the caller into a new scope in its slice, and makes `all` say so. */
int scope_enter(const char *name, struct hierarchies *all, struct error *err);
