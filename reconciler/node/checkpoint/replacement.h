/*
 * Giving a stack other files, as a restore, a reset and a fork do. It takes two steps, with the
 * record's commit between them:
 *
 *  1. The new files are staged beside the stack's. That can fail, and changes nothing.
 *  2. They are put in place. That copies no data, and is repeated after any failure until it is
 * done.
 *
 * What they replace is deleted, unless replacement_save_present() has been called.
 */
#pragma once

#include "node/storage/storage_kind.h"

struct replacement {
	const char *id;
	const char *files;	/* the `disk` of a saved disk or of a snapshot; NULL for none */
	const char *companions; /* the directory with their markers and secrets; or NULL */
	bool is_whole_clone;	/* `files` is a parent's snapshot, and no overlay is needed */
};

/* The stack may be running. Its disk must have been claimed. */
int replacement_stage(const struct disk *disk, const struct replacement *replacement,
		      struct error *err);

/* These three add to what is staged. The stack must have been stopped. */
int replacement_keep_sources(const struct disk *disk, const char *id, struct error *err);
/* The jobs that have run on the stack's present files count as having run on the new ones. */
int replacement_keep_jobs(const struct disk *disk, const char *id, struct error *err);
/* Readies the checkpoint, of the same id, that the present files will become. */
int replacement_save_present(const struct disk *disk, const char *id, struct error *err);

/* Puts the files in place, and leaves the disk open. It does nothing if they are there already. */
int replacement_finish(const struct disk *disk, const char *id, struct error *err);
/* Removes what abandoned ones have left outside the disk; checkpoints_prune() does the rest. */
int replacements_prune(const struct disk *disk, const char *kept_id, struct error *err);
