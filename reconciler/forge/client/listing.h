/* Lists the open pull requests, and decides which of them may run. */
#pragma once

#include "forge/client/forge.h"

/* The operation `list_pulls`. */
int listing_read(struct forge *forge, const struct strings *branches, json_t *known,
		 struct pulls *pulls, struct error *problem, struct error *err);

/*
 * What matters of a pull request as either forge describes it, for the caller:
 * {number, state, repository, base, branch, head, author, bot, fork, updated_at}.
 */
json_t *listing_reduce_pull(const json_t *pull);
