/* The reader's handlers that look only at commits and refs, and at no file. */
#pragma once

#include "base/json.h"

/*
 * {revision} -> {commit}
 * The commit that a branch of the remote, or else any other revision, names; or null.
 */
int reader_resolve(const json_t *arguments, json_t **result, struct error *err);

/*
 * {main, heads: [COMMIT]} -> {COMMIT: AUTHOR}
 * Those of the heads that `main` has not merged, each with its author's address.
 */
int reader_list_unmerged(const json_t *arguments, json_t **result, struct error *err);
