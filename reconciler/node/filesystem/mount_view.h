/* A process's mount namespace, root and working directory, kept so that it can return to them. */
#pragma once

#include "base/error.h"

struct mount_view {
	int mounts, root, directory;
};

#define MOUNT_VIEW_NONE ((struct mount_view){ -1, -1, -1 })

/* Opens those that the caller has now. */
int mount_view_save(struct mount_view *view, struct error *err);
int mount_view_enter(const struct mount_view *view, struct error *err);
void mount_view_release(struct mount_view *view);
