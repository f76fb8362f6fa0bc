/*
 * A child's /state: an overlay on its parent's snapshot, which copies no data and
 * cannot write back. Where the machine cannot mount one, it is a plain copy.
 * The file STACK_CLONE_METHOD says which; it is written before anything of the child runs.
 * `home` is the child's incarnation directory.
 */
#pragma once

#include "model/record.h"

/*
 * Mounts the state on an open disk, if the record has a clone. The first time,
 * the child also gets the snapshot's `init` markers and `state` secrets.
 */
int clone_open(const char *data_dir, const struct record *record, struct error *err);
bool clone_is_overlay(const char *home);
int clone_close(const char *home, struct error *err);

/* True if the state is an overlay or, where the note of that is lost, seems to be one. */
bool clone_has_upper(const char *home);
/* Adds the paths that the child needs of its parent's snapshot, and that are gone. */
int clone_find_missing(const char *data_dir, const struct record *record, struct strings *paths,
		       struct error *err);
/* Writes the note of how the state was cloned again, if it is lost. The disk must be open. */
int clone_restore_method(const char *home, struct error *err);
/*
 * For a child whose state is lost: has the next clone_open() start from the snapshot again or, if
 * that is lost too, with nothing. Changes to a lost snapshot are moved to `set_aside`, which is for
 * the caller to free. It does nothing for a stack without a clone.
 */
int clone_restart(const char *data_dir, const struct record *record, bool *from_snapshot,
		  char **set_aside, struct error *err);
