/* The directories of the host's /etc that a command without an image sees, read-only. */
#pragma once

#include "base/launch.h"

/*
 * Adds the mounts of those that every stack sees and of the `granted` ones, which are a spec's
 * `etc`. It makes their mount points in the skeleton, which is a path that the caller can open.
 */
int shared_etc_add(const char *skeleton, const struct strings *granted, struct launch *launch,
		   struct error *err);
