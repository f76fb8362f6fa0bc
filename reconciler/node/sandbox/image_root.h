/*
 * The root directory of a service that has an image. Each replica has one, which is mounted in the
 * stack's sandbox and shared with the service's `init`, its ready command and `exec`.
 *
 * The stack can write to it, and the launcher mounts on it as root whenever a command starts. So
 * every path that the launcher uses belongs to root, and is in a sticky directory that belongs to
 * root. The stack can put its own files beside these, but cannot replace one with a link.
 */
#pragma once

#include "model/image.h"
#include "model/record.h"
#include "node/systemd/host.h"

/*
 * The name of a replica's root, which changes with the service's definition or image. The caller
 * frees it.
 */
char *image_root_name(const struct record *record, const struct service *service, unsigned replica);
/* The mount point with that name, for the caller to free. */
char *image_root_path(const char *stack, const char *name);

/*
 * Adds the sandbox's mount points, and the stack's user and host names, to a root that is not in
 * use yet.
 */
int image_root_add_sandbox_files(const char *root, const struct record *record,
				 const struct service *service, const struct image *image,
				 struct error *err);
/* Gives the mount point, for the caller to free. FAULT_MISSING if the root is not mounted. */
int image_root_find(const struct host *host, const struct record *record,
		    const struct service *service, unsigned replica, char **path,
		    struct error *err);

/* Unmounts and removes one, if it is there. */
int image_root_remove(const char *path, struct error *err);
/* The same for all of a stack's but those named, which may be NULL. */
int image_roots_prune(const char *stack, const struct strings *kept, struct error *err);
