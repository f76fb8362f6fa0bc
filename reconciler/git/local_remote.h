/* Reaches a remote that is a directory of this machine, as its owner. Private to this folder. */
#pragma once

#include <sys/types.h>

/* Where its refs are: the path itself if bare, else below it. NULL if nothing is there. */
char *local_git_directory(const char *path);

/*
 * The shell command that runs a service of git ("upload-pack" or "receive-pack") as the
 * repository's owner. NULL where that is the caller, or the caller is not root.
 */
char *local_service_command(const char *path, const char *service);

/* A directory above the repository that its owner may not enter, or NULL. */
char *local_closed_directory(const char *path, uid_t *owner);
