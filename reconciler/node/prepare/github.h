/* An executor's part in a stack's GitHub token. scheduler/github_tokens.h tells the whole. */
#pragma once

#include "node/prepare/work.h"

/* Has the forge issue a token, and keeps it as a new lease. The caller has not entered the host. */
int github_mint(const struct order *order, struct error *err);
/* Fails, saying why, if the stack asks for a token and there is none with its permissions. */
int github_require(const struct order *order, struct error *err);
/* Puts the best token that there is in the sandbox, or none. */
int github_provide(const struct work *work, struct error *err);
