#include "node/filesystem/mount_view.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/file.h"

int mount_view_save(struct mount_view *view, struct error *err)
{
	view->mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	view->root = open("/", O_PATH | O_CLOEXEC);
	view->directory = open(".", O_PATH | O_CLOEXEC);
	if (view->mounts < 0 || view->root < 0 || view->directory < 0)
		return error_errno(err, "cannot open the mount namespace");
	return 0;
}

int mount_view_enter(const struct mount_view *view, struct error *err)
{
	/* setns() also changes the root and the working directory. */
	if (setns(view->mounts, CLONE_NEWNS) < 0 || fchdir(view->root) < 0 || chroot(".") < 0 ||
	    fchdir(view->directory) < 0)
		return error_errno(err, "cannot change the mount namespace");
	return 0;
}

void mount_view_release(struct mount_view *view)
{
	fd_close(&view->mounts);
	fd_close(&view->root);
	fd_close(&view->directory);
}
