/* Reads from the main branch a new run's workflow, and the files that its personas run. */
#pragma once

#include "base/json.h"

/*
 * {id, workflow, task, actor, basis} -> {run, stack_place}
 * `run` is the run_to_json() of a run with no turns, and `stack_place` is where the workflow's file
 * declares its stack. A workflow that is invalid, or names a file that is not there, is
 * FAULT_INPUT.
 */
int reader_read_workflow(const json_t *arguments, json_t **result, struct error *err);
