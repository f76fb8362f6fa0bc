/*
 * Snapshots on disk. Each is a directory of the parent's incarnation that appears
 * whole and never changes: the state, and the markers and secrets that go with it.
 */
#pragma once

#include "model/record.h"
#include "node/storage/storage_kind.h"

/* In a snapshot: the copy of /state, or a link to it. Its files are the parent's user's. */
#define SNAPSHOT_STATE "state"

/* For the caller to free. */
char *snapshot_path(const char *data_dir, const char *incarnation, const char *id);

/* For a snapshot in the pool: the subvolume with its state, for the caller to free. Else NULL. */
char *snapshot_subvolume(const char *data_dir, const struct clone *clone);

/* Takes a snapshot, which snapshot_commit() then makes appear, durably. */
int snapshot_prepare(const struct disk *disk, const struct record *record,
		     const struct state_choice *choice, const char *id, struct pause *pause,
		     struct error *err);
int snapshot_commit(const char *data_dir, const struct record *record, const char *id,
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
