/* A stack's files: its disk, its state, and snapshots of that. */
#pragma once

#include "node/prepare/work.h"

/*
 * Fails if a file that the stack had is missing, and makes nothing in its place. A disk that has
 * become unusable is repaired, for which the whole stack stops. Call this before the next three.
 */
int stack_data_check(struct work *work, struct error *err);
/* Gives a disk that is there already the release's cap, for which the whole stack may stop. */
int stack_data_fit_disk(struct work *work, struct error *err);
/* Drops the snapshots that the record does not list. */
int stack_data_sweep(struct work *work, struct error *err);
/* Does that, and makes or mounts the stack's files. */
int stack_data_prepare(struct work *work, struct error *err);
/* After a failure: if a file is missing by now, the error says that and blames no release. */
void stack_data_blame_missing(struct work *work, struct error *err);
/* Keeps the data, unmounted, and drops every snapshot. No child may be left, and nothing run. */
int stack_data_retire(struct work *work, struct error *err);
/* Unmounts and erases everything of the incarnation. Nothing of it may still run. */
int stack_data_erase(struct work *work, struct error *err);
