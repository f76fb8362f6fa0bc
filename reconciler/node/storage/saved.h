/*
 * A saved disk is a directory with the files of a stack as they were at one instant. Checkpoints,
 * the copies that forks start from, and backups all have this form, on either kind of storage:
 *
 *	version		written last
 *	disk/		the stack's files; in the pool, a subvolume
 *	markers/, secrets/state/	see companions.h
 *	cloned		for a child; see clone.h
 */
#pragma once

#include "node/storage/storage_kind.h"

#define SAVED_VERSION_FILE "version"

/* Adds the entries of a disk that a saved one keeps: all but /tmp, and Paddock's own. */
void saved_list_parts(struct strings *parts);
/* Adds only those that outlast an update, which are what a backup has: /state and HOME. */
void saved_list_lasting_parts(struct strings *parts);

/* Saves an open disk, in place of whatever the directory had. A failure leaves nothing. */
int saved_make(const struct disk *disk, const struct disk_copy *copy, struct error *err);
/* Copies all but `disk` from an incarnation's directory, or from another saved disk. */
int saved_complete(const char *from, const char *saved, struct error *err);
/* Writes only the version. */
int saved_mark_complete(const char *saved, struct error *err);
/* Copies the file `cloned`, or removes it from `to` if `from` has none. */
int saved_copy_clone_method(const char *from, const char *to, struct error *err);
/* Refuses one that lacks a part, or that is of an unknown version. */
int saved_check(const char *saved, struct error *err);

/* Removes it, whole or not, and waits until its room is free. Succeeds if it is gone already. */
int saved_remove(const char *saved, struct error *err);
/* Removes each entry of the directory that is not named in `kept`. */
int saved_prune(const char *directory, const struct strings *kept, struct error *err);
