/* Takes the files of a turn's checkout as they are now, while the persona goes on. */
#pragma once

#include "base/json.h"

/*
 * The handler of paddock-node: {data_dir, run, record} -> {commit}. The commit follows the run's
 * head, and is on no branch. The checkout, its index and its branch stay as they are.
 */
int turn_edits_handle(const json_t *arguments, json_t **result, struct error *err);
