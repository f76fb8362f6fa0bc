/* What the previews of a pull request are called. */
#pragma once

#include "model/pull.h"

/*
 * A valid name, for the caller to free, whatever the branch is called. It depends on nothing
 * but the repo, the number or else the branch, and the stack. Within one repository, it differs
 * when they do.
 */
char *preview_name(const struct pull *pull, const char *stack);
