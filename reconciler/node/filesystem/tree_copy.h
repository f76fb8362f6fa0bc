/*
 * Copying a tree as it is at one instant, with most of the work done while the tree still changes.
 *
 * First, file contents are copied by inode (see inode_copies.h), so that a later rename or removal
 * costs nothing. Then, while nothing writes to the tree, its structure is recorded and those copies
 * are brought up to date. Finally the new tree is put together from them.
 *
 * The copy has directories, regular files and symbolic links, with their modes, mtimes, holes and
 * hard links. It has no other kind of file, no set-id bit, no extended attribute, and nothing from
 * another mount.
 */
#pragma once

#include <sys/types.h>

#include "base/strings.h"
#include "node/filesystem/pause.h"

struct tree_copy_options {
	const struct strings *only; /* as in walk.h */
	/*
	 * The copy is for the stack with this user: see id_in_stack(). With 0, each file keeps its
	 * own user and group.
	 */
	uid_t owner;
	/* It also keeps set-id bits, extended attributes, special files, and root as an owner. */
	bool exact;
	struct pause *pause; /* NULL for a tree that nothing writes to */
	bool *partial;	     /* is set to whether `only` left anything out; or NULL */
};

/* `to` is a directory that only root reaches. The copy is durable when this returns. */
int tree_copy(const char *from, const char *to, const struct tree_copy_options *options,
	      struct error *err);

/* Short for two usual sets of options. */
int tree_copy_whole(const char *from, const char *to, uid_t owner, struct error *err);
int tree_copy_exactly(const char *from, const char *to, struct error *err);
