/* Making a user namespace without entering it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/*
 * Returns a descriptor of a new user namespace, or -1. `map` is its uid_map and its gid_map. What
 * the kernel limits for each user, such as inotify instances, counts against `owner` for all
 * processes inside. The caller must be root.
 */
int user_namespace_make(uid_t owner, const char *map, struct error *err);
