/*
 * Mounts that are made first and attached later, with the mount API of Linux 5.12. Until it is
 * attached, such a tree is only a descriptor, so it can be carried into another mount namespace.
 *
 * `attributes` are MOUNT_ATTR_ flags. Every function returns -1 with errno set on failure.
 */
#pragma once

#include <stdbool.h>
#include <sys/mount.h>

/* No set-id program and no device works on a mount with these. */
enum { MOUNT_PLAIN = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV };

/* Returns a bind mount of the path, which shares no later mount or unmount with the original. */
int mount_tree_clone(const char *path, bool recursive, unsigned attributes);
/* The same for an open directory, without what is mounted below it. */
int mount_tree_clone_open(int directory, unsigned attributes);
/* Returns a new file system. `options` has keys and values in turn, and ends with NULL. */
int mount_tree_new(const char *type, const char *const *options, unsigned attributes);

/* Attaches the tree. It does not follow a link at the end of `target`. */
int mount_tree_attach(int tree, const char *target);
/* Makes the tree the root of the caller's mount namespace, and detaches all that was there. */
int mount_tree_make_root(int tree);
