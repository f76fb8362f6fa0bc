/*
 * Gives skopeo, which runs as USER_SKOPEO, the settings and logins that it would have as root.
 *
 * Often only root can read those files, so skopeo gets copies. They are in memory, in a mount
 * namespace that ends with skopeo, so that no crash can leave a login behind. The copies of
 * directories in /etc are mounted over the originals, and environment variables lead to the others.
 */
#pragma once

#include "base/process.h"

/* Where skopeo finds the copy of the host's `registry_auth_file`. */
#define SKOPEO_FILES "/dev/shm"
#define SKOPEO_AUTH_FILE SKOPEO_FILES "/auth.json"

/*
 * Mounts the copies, and sets skopeo's environment to match. The caller must be in a mount
 * namespace of its own. `auth_file` may be NULL.
 */
int skopeo_files_mount(const char *auth_file, struct process *skopeo, struct error *err);
/*
 * After skopeo_files_mount(): why skopeo needs root all the same to pull from this repository, for
 * the caller to free; or NULL. That is so if it would use one of root's credential helpers, or if
 * the signature policy names a file that was not copied and that only root can read.
 */
char *skopeo_files_need_root(const char *repository);
