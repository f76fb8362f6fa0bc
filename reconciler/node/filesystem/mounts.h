/* Making and removing mounts, in the caller's mount namespace. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

bool mount_is_at(const char *path);
/* True if the file system at the path takes no writes, for whatever reason. */
bool mount_is_read_only(const char *path);
/* Detaches whatever is mounted there or below. Succeeds if nothing is. */
int mount_remove(const char *path, struct error *err);

/*
 * Makes a read-only idmapped mount of a directory at `point`, in which the files of user `from`
 * belong to `to`, and likewise those of their subordinate ids.
 */
int mount_idmapped(const char *directory, uid_t from, uid_t to, const char *point,
		   struct error *err);
/* The same, but it is writable, and root's files stay root's. The two users may be the same. */
int mount_for_user(const char *directory, uid_t from, uid_t to, const char *point,
		   struct error *err);
/* The overlay keeps its own hold on the layers, so `lower` can be unmounted afterwards. */
int mount_overlay(const char *lower, const char *upper, const char *work, const char *point,
		  struct error *err);
/*
 * Mounts an overlay that never syncs to the disk. Its upper layer cannot be mounted a second time.
 */
int mount_volatile_overlay(const char *lower, const char *upper, const char *work,
			   const char *point, struct error *err);

/* Bind-mounts an open file or directory onto another. The caller closes `mounted`. */
int mount_attach(int from, int onto, int *mounted, struct error *err);
/* Leaves the mounts inside it as they are. */
int mount_make_read_only(int mounted, struct error *err);
/* Bind-mounts a directory at `point`, with all that is mounted in it, in one step. */
int mount_bind_tree(const char *directory, const char *point, struct error *err);
