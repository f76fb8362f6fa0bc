#include "node/filesystem/mounts.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mount_tree.h"
#include "base/text.h"
#include "base/user_ids.h"
#include "base/user_namespace.h"

bool mount_is_at(const char *path)
{
	struct statx status;

	return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
	       (status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

/* Recent kernels stop writing to ext4 after an error without marking the mount as read-only. */
static bool is_halted_ext4(dev_t device)
{
	owned(char) link = text_format("/sys/dev/block/%u:%u", major(device), minor(device));
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof(target) - 1) < 0)
		return false;

	owned(char) path = text_format("/proc/fs/ext4/%s/options", path_name(target));
	owned(char) text = file_read_text(path);
	scoped(strings) options = { 0 };

	strings_split(&options, text ? text : "", "\n");
	return strings_contain(&options, "emergency_ro") || strings_contain(&options, "shutdown");
}

bool mount_is_read_only(const char *path)
{
	struct statvfs system;
	struct stat status;

	if (statvfs(path, &system) < 0 || stat(path, &status) < 0)
		return errno == EIO;
	return (system.f_flag & ST_RDONLY) || is_halted_ext4(status.st_dev);
}

int mount_remove(const char *path, struct error *err)
{
	while (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
		continue;

	int code = errno;

	return mount_is_at(path) ? error_code(err, code, "cannot unmount '%s'", path) : 0;
}

/* `more_ids` are further lines of the map. */
static int bind_idmapped(const char *directory, uid_t from, uid_t to, const char *more_ids,
			 unsigned attributes, const char *point, struct error *err)
{
	owned(char) map = text_format("%u %u 1\n%u %u %u\n%s", from, to, subordinate_range_of(from),
				      subordinate_range_of(to), SUBORDINATE_IDS, more_ids);
	/* The kernel takes a mapping of ids only as a user namespace. */
	owned_fd mapping = user_namespace_make(0, map, err);

	if (mapping < 0)
		return -1;

	owned_fd tree = mount_tree_clone(directory, false, MOUNT_PLAIN | attributes);
	struct mount_attr change = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (uint64_t)mapping };

	if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof(change)) < 0 ||
	    mount_tree_attach(tree, point) < 0)
		return error_errno(err, "cannot make an idmapped mount of '%s'", directory);
	return 0;
}

int mount_idmapped(const char *directory, uid_t from, uid_t to, const char *point,
		   struct error *err)
{
	return bind_idmapped(directory, from, to, "", MOUNT_ATTR_RDONLY, point, err);
}

int mount_for_user(const char *directory, uid_t from, uid_t to, const char *point,
		   struct error *err)
{
	if (from == to)
		return mount_bind_tree(directory, point, err);
	return bind_idmapped(directory, from, to, "0 0 1\n", 0, point, err);
}

static int overlay_with(const char *lower, const char *upper, const char *work, const char *point,
			const char *more_options, struct error *err)
{
	/*
	 * The layers are named by descriptor, since a comma or a colon in a path would be read as
	 * syntax.
	 */
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	owned_fd lower_fd = open(lower, flags);
	owned_fd upper_fd = open(upper, flags);
	owned_fd work_fd = open(work, flags);
	/* Without redirect_dir, a directory of the lower layer could not be renamed. */
	owned(char) options = text_format(
		"lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d,workdir=/proc/self/fd/%d,"
		"redirect_dir=on,index=off,metacopy=off%s",
		lower_fd, upper_fd, work_fd, more_options);
	struct statvfs mounted;

	if (lower_fd < 0 || upper_fd < 0 || work_fd < 0 ||
	    mount("overlay", point, "overlay", MS_NOSUID | MS_NODEV, options) < 0 ||
	    statvfs(point, &mounted) < 0)
		return error_errno(err, "cannot mount an overlay on '%s'", point);
	if (!(mounted.f_flag & ST_RDONLY))
		return 0;
	/* The kernel mounts an overlay read-only when it cannot write to the work directory. */
	if (mount_remove(point, err) < 0)
		return -1;
	return error_set(err, FAULT_TRANSIENT, "the disk is too full for an overlay on '%s'",
			 point);
}

int mount_overlay(const char *lower, const char *upper, const char *work, const char *point,
		  struct error *err)
{
	return overlay_with(lower, upper, work, point, "", err);
}

int mount_volatile_overlay(const char *lower, const char *upper, const char *work,
			   const char *point, struct error *err)
{
	return overlay_with(lower, upper, work, point, ",volatile", err);
}

/* Returns a descriptor of the new mount, or -1 with errno set. */
static int attach(int from, int onto, unsigned depth)
{
	owned_fd tree = open_tree(from, "",
				  OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | depth);
	/*
	 * The new mount is private, or it would share each later mount and unmount with the
	 * original.
	 */
	struct mount_attr change = { .attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
				     .propagation = MS_PRIVATE };

	if (tree < 0 ||
	    mount_setattr(tree, "", AT_EMPTY_PATH | depth, &change, sizeof(change)) < 0 ||
	    move_mount(tree, "", onto, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) < 0)
		return -1;
	return fd_take(&tree);
}

int mount_attach(int from, int onto, int *mounted, struct error *err)
{
	*mounted = attach(from, onto, 0);
	return *mounted < 0 ? error_errno(err, "the kernel refuses") : 0;
}

int mount_make_read_only(int mounted, struct error *err)
{
	struct mount_attr change = { .attr_set = MOUNT_ATTR_RDONLY };

	if (mount_setattr(mounted, "", AT_EMPTY_PATH, &change, sizeof(change)) < 0)
		return error_errno(err, "cannot make it read-only");
	return 0;
}

int mount_bind_tree(const char *directory, const char *point, struct error *err)
{
	owned_fd from = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	owned_fd onto = open(point, O_PATH | O_DIRECTORY | O_CLOEXEC);
	owned_fd mounted = from < 0 || onto < 0 ? -1 : attach(from, onto, AT_RECURSIVE);

	if (mounted < 0)
		return error_errno(err, "cannot mount '%s' on '%s'", directory, point);
	return 0;
}
