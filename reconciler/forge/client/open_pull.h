/* Opens the pull request of a workflow's run. */
#pragma once

#include "forge/client/forge.h"

/* The operation `open_pull`. */
int open_pull(struct forge *forge, const struct new_pull *wanted, unsigned *number, bool *moved,
	      struct error *err);
