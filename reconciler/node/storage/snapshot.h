/*
 * Snapshots on disk. Each is a directory of the parent's incarnation that appears
 * whole and never changes: the state, and the markers and secrets that go with it.
 */
#pragma once

#include "model/record.h"
#include "node/filesystem/tree_copy.h"

/* In a snapshot: the copy of /state, whose files belong to the parent's user. */
#define SNAPSHOT_STATE "state"

/* For the caller to free. */
char *snapshot_path(const char *data_dir, const char *incarnation, const char *id);

/*
 * Starts a snapshot. The caller then takes `copy` as far as tree_copy_capture(). `choice` must
 * outlive `copy`.
 */
int snapshot_begin(const char *data_dir, const struct record *record,
		   const struct state_choice *choice, struct tree_copy **copy, struct error *err);
/* Completes the snapshot, durably, under that id. */
int snapshot_commit(const char *data_dir, const struct record *record,
		    const struct state_choice *choice, struct tree_copy *copy, const char *id,
		    struct error *err);
/* Removes the snapshots that the record does not list, and any that is unfinished. */
int snapshot_prune(const char *data_dir, const struct record *record, struct error *err);
int snapshot_remove_all(const char *data_dir, const char *incarnation, struct error *err);

/*
 * Adds the paths that a snapshot has lost. Its markers and secrets count only with `whole`, since
 * a child needs them only once.
 */
int snapshot_find_missing(const char *snapshot, bool whole, struct strings *paths,
			  struct error *err);
/* Refuses a snapshot of an unknown format. */
int snapshot_check(const char *snapshot, struct error *err);
/* Copies its markers and secrets into a child's incarnation directory. */
int snapshot_copy_to_child(const char *snapshot, const char *home, struct error *err);
