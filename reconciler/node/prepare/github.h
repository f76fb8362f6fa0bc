/* Gives a stack its GitHub token as part of an order; see scheduler/github_tokens.h. */
#pragma once

#include "node/prepare/work.h"

/* Fails, saying why, if the stack asks for a token and there is none with its permissions. */
int github_require(const struct order *order, struct error *err);
/* Puts the best token that there is in the sandbox, or none. */
int github_provide(const struct work *work, struct error *err);
