/*
 * The steps of an action that concern a stack's data: checking, mounting, resizing and removing it.
 */
#pragma once

#include "node/prepare/work.h"

/*
 * Fails if a file that the stack had is missing, and makes nothing in its place. A disk that has
 * become unusable is repaired, for which the whole stack stops. Call this before the next three.
 */
int stack_data_check(struct work *work, struct error *err);
/*
 * Gives an existing disk the release's cap. Outside the pool, the stack stops if the cap differs.
 */
int stack_data_fit_disk(struct work *work, struct error *err);
/* Drops the snapshots and the checkpoints that the record does not list. */
int stack_data_sweep(struct work *work, struct error *err);
/* Does that, and makes or mounts the stack's files. */
int stack_data_prepare(struct work *work, struct error *err);
/*
 * Call this after a failure. If a file is missing by now, the error says so, and the release is not
 * blamed.
 */
void stack_data_blame_missing(struct work *work, struct error *err);
/*
 * For a removed stack whose data is kept: unmounts the data, and removes every snapshot. The stack
 * must have no children left, and nothing of it may run.
 */
int stack_data_retire(struct work *work, struct error *err);
/* Unmounts and erases everything of the incarnation. Nothing of it may still run. */
int stack_data_erase(struct work *work, struct error *err);
