/*
 * One persona's turn, from an empty directory to commits in the reconciler's repository.
 *
 * It is three tasks in the run's stack: one makes a checkout, one is the persona, and one
 * exports its commits as a bundle. So git runs on what a stack wrote only as that stack's user.
 */
#pragma once

#include "base/json.h"

/*
 * The handler of paddock-node. Its arguments are "data_dir", "run", "record", "persona", and
 * "verify", which is "passed" or why the stack fails. Its result is turn_to_json(). Whatever the
 * persona does wrong is a refused turn, not an error.
 */
int turn_handle(const json_t *arguments, json_t **result, struct error *err);
