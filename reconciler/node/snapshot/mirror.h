/*
 * A copy of a tree as it was at one instant, made mostly while the tree changes.
 *
 * Contents are gathered in a pool, by inode, so that a rename or a removal costs
 * nothing. While the tree is still, its shape is noted and the pool is brought up
 * to date. The copy is put together afterwards.
 *
 * It has directories, regular files and symbolic links, with their modes, mtimes,
 * holes and hard links. It has no other kind of file, no set-id bit, no extended
 * attribute, and nothing of another mount.
 */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/error.h"
#include "base/strings.h"

struct mirror;

/* `to` is a directory that only root reaches. `only` is borrowed, and as in walk.h. */
int mirror_open(const char *from, const char *to, const struct strings *only, struct mirror **out,
		struct error *err);
void mirror_free(struct mirror *mirror);
DEFINE_OWNED(mirror)

/*
 * Copies ahead, any number of times, while the tree is in use. `quiet` is a past
 * moment at which no write to it was under way.
 */
int mirror_gather(struct mirror *mirror, time_t quiet, struct error *err);
/* Once, while nothing writes to the tree. */
int mirror_capture(struct mirror *mirror, struct error *err);
/* True if the captured tree had more than `only` names. */
bool mirror_is_partial(const struct mirror *mirror);
/* Makes the copy, durably. An `owner` of 0 keeps each file's own. */
int mirror_finish(struct mirror *mirror, uid_t owner, struct error *err);

/* All of the above, for a whole tree that nothing writes to. */
int mirror_copy(const char *from, const char *to, uid_t owner, struct error *err);
/* The same, but it also keeps set-id bits, extended attributes and special files. */
int mirror_copy_exactly(const char *from, const char *to, struct error *err);
