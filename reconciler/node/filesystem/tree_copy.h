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
#include <time.h>

#include "base/error.h"
#include "base/strings.h"

struct tree_copy;

/* `to` is a directory that only root reaches. `only` is borrowed, and as in walk.h. */
int tree_copy_open(const char *from, const char *to, const struct strings *only,
		   struct tree_copy **out, struct error *err);
void tree_copy_free(struct tree_copy *copy);
DEFINE_OWNED(tree_copy)

/*
 * Copies contents in advance, while the tree is in use. It may be called any number of times.
 * `quiet` is a past moment at which no write to the tree was under way.
 */
int tree_copy_gather(struct tree_copy *copy, time_t quiet, struct error *err);
/* Records the tree. Call it once, while nothing writes to the tree. */
int tree_copy_capture(struct tree_copy *copy, struct error *err);
/* True if `only` left anything out. */
bool tree_copy_is_partial(const struct tree_copy *copy);
/*
 * Makes the copy, durably, for the stack whose user is `owner`: see id_in_stack(). With 0, each
 * file keeps its own user and group.
 */
int tree_copy_finish(struct tree_copy *copy, uid_t owner, struct error *err);

/* All of the above, for a whole tree that nothing writes to. */
int tree_copy_whole(const char *from, const char *to, uid_t owner, struct error *err);
/* The same, but it also keeps set-id bits, extended attributes and special files. */
int tree_copy_exactly(const char *from, const char *to, struct error *err);
