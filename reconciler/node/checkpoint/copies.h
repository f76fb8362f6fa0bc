/*
 * A copy is a saved disk (node/storage/saved.h) that belongs to no stack: forks start from one, and
 * backups are made from one and restored through one. It counts against no cap, and the reconciler
 * has it removed once nothing needs it.
 *
 * `data_dir` must lead into the manager's mount namespace.
 */
#pragma once

#include "node/storage/storage_kind.h"

/* Saves those parts of an open disk under the id. */
int copy_make(const struct disk *disk, const char *id, const struct strings *parts,
	      struct pause *pause, struct error *err);
/* Makes an empty directory for one, and gives its path. */
int copy_begin(const char *data_dir, const char *id, bool in_pool, char **path, struct error *err);
/* Gives the path of a whole one. */
int copy_find(const char *data_dir, const char *id, char **path, struct error *err);

/* Adds the ids of all. It does not block. */
int copies_list(const char *data_dir, struct strings *ids, struct error *err);
int copy_remove(const char *data_dir, const char *id, struct error *err);
