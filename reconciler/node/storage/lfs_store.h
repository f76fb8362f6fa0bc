/*
 * The Git LFS objects that the stacks' sources need. Only root can reach them. Below
 * LAYOUT_LFS:
 *
 *	objects/NAME              one for each lfs_object_name()
 *	claims/INCARNATION/CLAIM  the NAMEs that one source needs, one on each line
 *	incoming/INCARNATION/     a download under way
 *
 * An incarnation claims the sources of its release and of its fallback, so a rollback or a repair
 * downloads nothing. An object is removed with its last claim.
 */
#pragma once

#include "model/record.h"

/* The caller frees what these two return. */
char *lfs_store_objects(const char *data_dir);
char *lfs_store_incoming(const char *data_dir, const char *incarnation);

bool lfs_store_has(const char *data_dir, const char *name);
/* The source of the record's release with that id is claimed, and all of its objects are there. */
bool lfs_store_is_complete(const char *data_dir, const struct record *record, const char *id);
/* Claims the objects that are the map's keys. It comes before they are looked for or fetched. */
int lfs_store_claim(const char *data_dir, const struct record *record, const char *id,
		    const struct map *objects, struct error *err);
/* Gives up the incarnation's claims, except those of the two releases. Either may be NULL. */
int lfs_store_unclaim(const char *data_dir, const char *incarnation, const struct release *kept,
		      const struct release *also_kept, struct error *err);
