/*
 * Finding the files that an incarnation had and no longer has. Nothing here writes or blocks. What
 * is inside a volume or the pool is looked for only while that is mounted.
 */
#pragma once

#include "model/record.h"

/*
 * True if one of an incarnation's expected files is gone. That includes data whose place a
 * directory of another user has taken, such as a bare mount point, a blank file system or a partial
 * restore. It also includes a file that has become empty.
 */
bool missing_is(const char *data_dir, const struct record *record, const char *name);

/*
 * Adds the quoted path of each thing that is gone, a child's snapshot included. Where a whole
 * directory or volume is gone, only that is named.
 */
int missing_find(const char *data_dir, const struct record *record, struct strings *paths,
		 struct error *err);
/*
 * If anything is gone, fails with FAULT_TRANSIENT and an error that names the paths and the
 * remedies.
 */
int missing_refuse(const char *data_dir, const struct record *record, struct error *err);
/* Removes the empty files that stand in the place of missing ones, so that those can be made. */
int missing_remove_empty(const char *data_dir, const struct record *record, struct error *err);
/*
 * Fails if another user's directory is in the place of a missing one and has files, which going on
 * would use or delete.
 */
int missing_refuse_foreign(const char *data_dir, const struct record *record, struct error *err);
