/*
 * Directory trees that a stack could have written. Root trusts nothing in them:
 * it walks by descriptor, follows no link and crosses no mount.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Opens a path below a directory under those rules, never blocking; -1 with errno set. */
int tree_open(int directory, const char *path, int flags);
/* Opens a path in an image's root. It follows links and mounts, but treats `root` as "/". */
int tree_open_inside(int root, const char *path, int flags);

/* Joins a directory of root's and a path below it into one path, which any program can use. */
#define TREE_JOINT "/./"
/*
 * Opens a directory with O_PATH. What follows the path's first TREE_JOINT, if it has one, is opened
 * as by tree_open(). Returns -1 with errno set on failure.
 */
int tree_open_joined(const char *path);

/*
 * The next two create something that `owner` will own. They fail with EPERM in a directory whose
 * group is neither that user's nor one of its subordinate ids. They return a descriptor, or -1 with
 * errno set.
 */

/* Opens a directory with `opener`, one of the two above, and first makes any missing part of it. */
int tree_make(int top, const char *path, int (*opener)(int, const char *, int), uid_t owner);
/* Opens a new file for writing. */
int tree_create(int directory, const char *name, uid_t owner);

/*
 * Removes a file or a tree of any depth, with a fixed number of descriptors.
 * Succeeds if it is already gone, and fails where something is mounted in it.
 */
int tree_remove(const char *path, struct error *err);
/* The same for `name` in an open directory; -1 with errno set. */
int tree_remove_at(int directory, const char *name);
