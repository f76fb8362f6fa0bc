/* A stack's files: its disk, its state, and snapshots of that. */
#pragma once

#include "node/apply/work.h"

/*
 * Fails if a file that the stack had is missing, and makes nothing in its place. A disk that has
 * become unusable is repaired, for which the whole stack stops. Call this before the next three.
 */
int state_check(struct work *work, struct error *err);
/* Gives a disk that is there already the release's cap, for which the whole stack may stop. */
int state_fit_disk(struct work *work, struct error *err);
/* Drops the snapshots that the record does not list. */
int state_sweep(struct work *work, struct error *err);
/* Does that, and makes or mounts the stack's files. */
int state_prepare(struct work *work, struct error *err);
/* After a failure: if a file is missing by now, the error says that and blames no release. */
void state_blame_missing(struct work *work, struct error *err);
/* Takes the order's snapshot, and fills the outcome's summary. */
int state_snapshot(struct work *work, struct error *err);
/* Stops the stack and accepts the loss of what is missing, which the next start then makes anew. */
int state_recreate(struct work *work, struct error *err);
/* Keeps the data, unmounted, and drops every snapshot. No child may be left, and nothing run. */
int state_retire(struct work *work, struct error *err);
/* Unmounts and erases everything of the incarnation. Nothing of it may still run. */
int state_erase(struct work *work, struct error *err);
