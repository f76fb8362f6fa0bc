/*
 * A directory of copies of regular files, one for each inode, for tree_copy.h. It knows which are
 * still current.
 */
#pragma once

#include <time.h>

#include "node/filesystem/walk.h"

struct inode_copies {
	int directory; /* where the copies are */
	void *current; /* a search tree of the versions whose copies are known to be current */
};

/*
 * Copies the file unless its copy is known to be current. `quiet` is a past
 * moment at which no write to the file was under way. -1 with errno set.
 */
int inode_copies_update(struct inode_copies *copies, const struct walk_entry *file, time_t quiet);
/* Gives the copy of an inode a name in a directory of the same mount; -1 with errno set. */
int inode_copies_link(const struct inode_copies *copies, const struct stat *inode, int directory,
		      const char *name);
void inode_copies_release(struct inode_copies *copies);
