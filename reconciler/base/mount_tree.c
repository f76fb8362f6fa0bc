#include "base/mount_tree.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

static int clone_at(int directory, const char *path, bool recursive, unsigned attributes)
{
	unsigned depth = recursive ? AT_RECURSIVE : 0;
	unsigned itself = directory == AT_FDCWD ? 0 : AT_EMPTY_PATH;
	owned_fd tree = open_tree(directory, path,
				  OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | depth | itself);
	struct mount_attr change = { .attr_set = attributes, .propagation = MS_PRIVATE };

	if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH | depth, &change, sizeof(change)) < 0)
		return -1;
	return fd_take(&tree);
}

int mount_tree_clone(const char *path, bool recursive, unsigned attributes)
{
	return clone_at(AT_FDCWD, path, recursive, attributes);
}

int mount_tree_clone_open(int directory, unsigned attributes)
{
	return clone_at(directory, "", false, attributes);
}

int mount_tree_new(const char *type, const char *const *options, unsigned attributes)
{
	owned_fd context = fsopen(type, FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "source", type, 0) < 0)
		return -1;
	for (; *options; options += 2)
		if (fsconfig(context, FSCONFIG_SET_STRING, options[0], options[1], 0) < 0)
			return -1;
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, attributes);
}

int mount_tree_attach(int tree, const char *target)
{
	return move_mount(tree, "", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH);
}

int mount_tree_make_root(int tree)
{
	/* pivot_root(".", ".") puts the old root on top of the new one; see its manual page. */
	if (mount_tree_attach(tree, "/") < 0 || fchdir(tree) < 0 ||
	    syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0)
		return -1;
	return chdir("/");
}
