/* Asks the forge where a branch is now. What it says of a pull request can lag behind that. */
#pragma once

#include "forge/client/forge.h"

int branch_is_at(struct forge *forge, const char *branch, const char *commit, bool *answer,
		 struct error *err);
