/* Reading the open pull requests. forge.h has the call itself. */
#pragma once

#include "base/json.h"

/*
 * What matters of a pull request as either forge describes it, for the caller:
 * {number, state, repository, base, branch, head, author, bot, fork, updated_at}.
 */
json_t *listing_reduce_pull(const json_t *pull);
