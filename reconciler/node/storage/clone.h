/*
 * A child's /state. Outside the pool it is an overlay on its parent's snapshot, so no data is
 * copied and nothing can be written back. In the pool, and where the machine cannot mount an
 * overlay, it is a copy. The file STACK_CLONE_METHOD says which, and is written before anything of
 * the child runs.
 *
 * `home` is the directory of the child's incarnation.
 */
#pragma once

#include "model/record.h"

/*
 * Mounts the state on an open disk, if the record has a clone. The first time,
 * the child also gets the snapshot's `init` markers and `state` secrets.
 */
int clone_open(const char *data_dir, const struct record *record, struct error *err);
/* Writes STACK_CLONE_METHOD for files that hold all of the state, as those in the pool do. */
int clone_mark_as_copy(const char *directory, struct error *err);
bool clone_is_overlay(const char *home);
int clone_close(const char *home, struct error *err);

/*
 * True if the state is an overlay. If STACK_CLONE_METHOD is lost, the upper layer's contents
 * decide.
 */
bool clone_has_upper(const char *home);
/* Adds the paths that the child needs of its parent's snapshot, and that are gone. */
int clone_find_missing(const char *data_dir, const struct record *record, struct strings *paths,
		       struct error *err);
/* Writes STACK_CLONE_METHOD again if it is lost. The disk must be open. */
int clone_restore_method(const char *home, struct error *err);
/*
 * For a child whose state is lost: makes the next clone_open() start from the snapshot again, or
 * empty if the snapshot is lost too. The child's changes are moved aside, and `set_aside` gets
 * their path, for the caller to free. It does nothing for a stack without a clone.
 */
int clone_restart(const char *data_dir, const struct record *record, bool *from_snapshot,
		  char **set_aside, struct error *err);
