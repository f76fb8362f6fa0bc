/* The mounts that storage makes, in the caller's mount namespace. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

bool mount_is_at(const char *path);
/* True if the file system at the path takes no writes, for whatever reason. */
bool mount_is_read_only(const char *path);
/* Detaches whatever is mounted there or below. Succeeds if nothing is. */
int mount_remove(const char *path, struct error *err);

/* Shows a directory at `point`, read-only, with the files of one user as another's. */
int mount_shifted(const char *directory, uid_t from, uid_t to, const char *point,
		  struct error *err);
/* The overlay keeps its own hold on the layers, so `lower` can be unmounted afterwards. */
int mount_overlay(const char *lower, const char *upper, const char *work, const char *point,
		  struct error *err);
/* One that never waits for the disk. Its upper layer cannot be mounted a second time. */
int mount_volatile_overlay(const char *lower, const char *upper, const char *work,
			   const char *point, struct error *err);

/* Shows an open file or directory in the place of another. */
int mount_attach(int from, int onto, struct error *err);
/* Shows a directory at `point` too, with all that is mounted in it, in one step. */
int mount_again(const char *directory, const char *point, struct error *err);
