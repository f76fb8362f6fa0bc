/*
 * Takes the commits of a stack's checkout into the reconciler's repository, for `propose`. Git runs
 * on the checkout only inside the sandbox, and what it gives is checked as git/bundle.h says.
 */
#pragma once

#include "base/json.h"

/*
 * The handler of paddock-node. Takes {data_dir, record, main}, where `main` is the main branch's
 * commit, and gives {head, commits, uncommitted}. `uncommitted` is the stack's own count of the
 * paths that `git status` lists. Commits that cannot be proposed are FAULT_INPUT. It returns in a
 * fork.
 */
int checkout_commits_handle(const json_t *arguments, json_t **result, struct error *err);
