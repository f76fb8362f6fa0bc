#include "helpers/launcher/enter.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mount_tree.h"
#include "base/text.h"
#include "base/tree.h"

enum { SHARED = CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWPID };

/* Mounts that are made while their sources can be seen, and attached once the targets can. */
struct trees {
	struct tree {
		int fd;
		const char *target;
		bool optional;
	} * items;
	size_t count;
};

static void trees_release(struct trees *trees)
{
	list_each (tree, trees)
		fd_close(&tree->fd);
	free(trees->items);
}

static int add_tree(struct trees *trees, int fd, const char *target, bool optional,
		    struct error *err)
{
	if (fd >= 0)
		*list_add(trees) = (struct tree){ fd, target, optional };
	else if (!optional || errno != ENOENT)
		return error_errno(err, "cannot mount '%s'", target);
	return 0;
}

/*
 * Takes "nosuid" and "nodev" from the last tree, if the command makes mounts. The kernel would lock
 * them, and then refuse buildah's remounts, which leave them out. The command can gain no privilege
 * and make no device in any case.
 */
static int allow_remounts(const struct launch *launch, const struct trees *trees, struct error *err)
{
	const struct tree *last = &trees->items[trees->count - 1];
	struct mount_attr change = { .attr_clr = MOUNT_PLAIN };

	if ((launch->flags & LAUNCH_MOUNTS) &&
	    mount_setattr(last->fd, "", AT_EMPTY_PATH, &change, sizeof(change)) < 0)
		return error_errno(err, "cannot mount '%s'", last->target);
	return 0;
}

static int attach_trees(const struct trees *trees, struct error *err)
{
	list_each (tree, trees)
		if (mount_tree_attach(tree->fd, tree->target) < 0 &&
		    (!tree->optional || errno != ENOENT))
			return error_errno(err, "cannot mount on '%s'", tree->target);
	return 0;
}

/* Returns -1 with errno set on failure. */
static int clone_source(const struct launch_mount *mount)
{
	unsigned attributes = MOUNT_PLAIN |
			      (mount->flags & LAUNCH_READ_ONLY ? MOUNT_ATTR_RDONLY : 0);

	if (!(mount->flags & LAUNCH_JOINED))
		return mount_tree_clone(mount->source, mount->flags & LAUNCH_RECURSIVE, attributes);

	owned_fd directory = tree_open_joined(mount->source);

	return directory < 0 ? -1 : mount_tree_clone_open(directory, attributes);
}

static int add_own_trees(const struct launch *launch, struct trees *trees, struct error *err)
{
	static const char *const shared_memory[] = { "mode", "1777", NULL };

	list_each (mount, &launch->mounts) {
		int fd = clone_source(mount);

		if (add_tree(trees, fd, mount->target, mount->flags & LAUNCH_OPTIONAL, err) < 0 ||
		    (mount->flags == 0 && allow_remounts(launch, trees, err) < 0))
			return -1;
	}
	if (add_tree(trees, mount_tree_new("tmpfs", shared_memory, MOUNT_PLAIN), "/dev/shm", false,
		     err) < 0)
		return -1;
	return allow_remounts(launch, trees, err);
}

static int join_holder(const struct launch *launch, struct error *err)
{
	owned(char) text = file_read_text(launch->holder);
	uint64_t pid = 0;
	owned_fd holder = text && text_to_number(text, INT32_MAX, &pid) ?
				  pidfd_open((pid_t)pid, 0) :
				  -1;
	struct stat skeleton, root;

	if (holder < 0)
		return error_set(err, FAULT_TRANSIENT, "the stack's sandbox is not running");
	if (stat(launch->skeleton, &skeleton) < 0 || setns(holder, SHARED) < 0 ||
	    stat("/", &root) < 0)
		return error_errno(err, "cannot join the stack's sandbox");
	/* The holder may have died, and its pid may be another process's by now. */
	if (root.st_dev != skeleton.st_dev || root.st_ino != skeleton.st_ino)
		return error_set(err, FAULT_DENIED, "refusing to run outside the stack's sandbox");
	if (unshare(CLONE_NEWNS | CLONE_NEWCGROUP) < 0)
		return error_errno(err, "cannot make the command's namespaces");
	return 0;
}

static int check_expiry(bool *temporary, struct error *err)
{
	owned(char) text = file_read_text(LAUNCH_EXPIRY);
	uint64_t expires = 0;

	*temporary = text || file_exists(LAUNCH_EXPIRY);
	if (*temporary && (!text || !text_to_number(text, INT64_MAX, &expires) ||
			   clock_now() >= (int64_t)expires))
		return error_set(err, FAULT_DENIED, "refusing to run: the stack has expired");
	return 0;
}

static int open_user_namespace(int *users, struct error *err)
{
	owned(char) path = text_format("/proc/1/fd/%d", LAUNCH_USERS_FD);

	*users = open(path, O_RDONLY | O_CLOEXEC);
	return *users < 0 ? error_errno(err, "cannot open the stack's user namespace") : 0;
}

/* Of the holder's mounts, only /proc and /dev are carried over. */
static int change_root(int image, struct error *err)
{
	scoped(trees) kept = { 0 };

	if (add_tree(&kept, mount_tree_clone("/proc", false, 0), "/proc", false, err) < 0 ||
	    add_tree(&kept, mount_tree_clone("/dev", true, 0), "/dev", false, err) < 0)
		return -1;
	if (mount_tree_make_root(image) < 0)
		return error_errno(err, "cannot make the image the root");
	return attach_trees(&kept, err);
}

int enter_sandbox(const struct launch *launch, struct entrance *entrance, struct error *err)
{
	owned_fd image = launch->image ? mount_tree_clone(launch->image, true, MOUNT_PLAIN) : -1;
	scoped(trees) trees = { 0 };

	if (launch->image && image < 0)
		return error_errno(err, "cannot mount the image");
	if (add_own_trees(launch, &trees, err) < 0 || join_holder(launch, err) < 0 ||
	    check_expiry(&entrance->temporary, err) < 0)
		return -1;
	if ((launch->flags & LAUNCH_AS_ROOT) && open_user_namespace(&entrance->users, err) < 0)
		return -1;
	/* The root comes first, so that no link in an image can lead a target out of it. */
	if (launch->image && change_root(image, err) < 0)
		return -1;
	return attach_trees(&trees, err);
}
