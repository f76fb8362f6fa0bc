/* Downloads the objects that Git LFS pointers stand for. It blocks, so only a worker may call it.
 */
#pragma once

#include "git/lfs_pointer.h"
#include "git/remote.h"

enum { LFS_FETCH_S = 30 * 60 };

struct lfs_fetch {
	const struct remote *remote;
	const struct map *objects; /* file name -> struct lfs_object, all of that remote */
	const char *into;	   /* the directory for those files */
	const char *scratch;	   /* on the same file system; it is made, and removed again */
};

/*
 * An object gets its name only when it is on the disk, with the size and the digest of its pointer.
 * Those that have arrived stay, even if others fail. Every failure is FAULT_TRANSIENT.
 */
int lfs_fetch(const struct lfs_fetch *fetch, struct error *err);
