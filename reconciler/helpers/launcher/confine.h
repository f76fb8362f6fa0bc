/* Giving up root, and all that a command in a sandbox must not be able to do. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/launch.h"

/*
 * Becomes the launch's user, without capabilities. If `users` is not -1, it becomes root of that
 * user namespace instead, with a few, and closes the descriptor. Then it loads the compiled filter.
 */
int confine(const struct launch *launch, int *users, const struct buffer *filter,
	    struct error *err);
