/* A stack's checkpoints on its disk: a saved disk (node/storage/saved.h) for each id. */
#pragma once

#include "model/record.h"
#include "node/storage/storage_kind.h"

/* Follows the id in the name of files that are to replace the stack's; see replacement.h. */
#define CHECKPOINT_STAGED ".staged"

/* The disk must be open for all of these. The caller frees the path. */
char *checkpoint_path(const struct disk *disk, const char *id);
bool checkpoint_exists(const struct disk *disk, const char *id);
/* It appears whole and durable, or not at all. */
int checkpoint_write(const struct disk *disk, const char *id, struct pause *pause,
		     struct error *err);
/* Removes those that the record does not name, and whatever a crash has left among them. */
int checkpoints_prune(const struct disk *disk, const struct record *record, struct error *err);
