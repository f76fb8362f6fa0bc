/* The files that a stack starts on when they come from elsewhere; see checkpoint/replacement.h. */
#pragma once

#include "node/prepare/work.h"

/*
 * Puts in place the files that the record has chosen: those of a restore or a reset, or a new
 * fork's. It does nothing for a stack that has started on them.
 */
int first_files_place(struct work *work, struct error *err);
/* Gives a new child in the pool a snapshot of its parent's snapshot, if that is in the pool too. */
int first_files_clone(struct work *work, struct error *err);

/* Stages files that start from a parent's snapshot, or empty if `clone` names none. */
int first_files_stage_clone(const struct disk *disk, const struct clone *clone, const char *id,
			    struct error *err);
/* Stages the files of a saved disk. */
int first_files_stage_saved(const struct disk *disk, const char *saved, const char *id,
			    struct error *err);
