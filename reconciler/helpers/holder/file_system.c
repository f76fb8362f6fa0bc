#include "helpers/holder/file_system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mount_tree.h"

enum { FOR_DEVICES = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC };
enum { FOR_KERNEL = MOUNT_PLAIN | MOUNT_ATTR_NOEXEC };

static const char *const no_options[] = { NULL };

static const struct {
	const char *path;
	unsigned major, minor;
} devices[] = {
	{ "/dev/null", 1, 3 },	 { "/dev/zero", 1, 5 },	   { "/dev/full", 1, 7 },
	{ "/dev/random", 1, 8 }, { "/dev/urandom", 1, 9 }, { "/dev/tty", 5, 0 },
	{ "/dev/ptmx", 5, 2 },
};

static const struct {
	const char *path, *target;
} links[] = {
	{ "/dev/fd", "/proc/self/fd" },
	{ "/dev/stdin", "/proc/self/fd/0" },
	{ "/dev/stdout", "/proc/self/fd/1" },
	{ "/dev/stderr", "/proc/self/fd/2" },
};

static int mount_new(const char *type, const char *target, const char *const *options,
		     unsigned attributes)
{
	owned_fd tree = mount_tree_new(type, options, attributes);

	return tree < 0 ? -1 : mount_tree_attach(tree, target);
}

static int make_dev(void)
{
	static const char *const of_dev[] = { "mode", "755", "size", "4k", NULL };
	/* All sandboxes share the kernel's few thousand terminals. */
	static const char *const of_terminals[] = { "max", "256", NULL };
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };

	umask(0);
	if (mount_new("tmpfs", "/dev", of_dev, FOR_DEVICES) < 0 || mkdir("/dev/shm", 0755) < 0 ||
	    mkdir("/dev/pts", 0755) < 0 ||
	    mount_new("devpts", "/dev/pts", of_terminals, FOR_DEVICES) < 0 ||
	    mkdir("/dev/mqueue", 0755) < 0)
		return -1;
	/* A kernel may be built without message queues. */
	if (mount_new("mqueue", "/dev/mqueue", no_options, FOR_KERNEL) < 0 && errno != ENODEV)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(devices); i++)
		if (mknod(devices[i].path, S_IFCHR | 0666,
			  makedev(devices[i].major, devices[i].minor)) < 0)
			return -1;
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		if (symlink(links[i].target, links[i].path) < 0)
			return -1;
	return mount_setattr(AT_FDCWD, "/dev", 0, &read_only, sizeof(read_only));
}

int file_system_make(const char *skeleton, struct error *err)
{
	/* This comes first, so that no mount or unmount here reaches the manager. */
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return error_errno(err, "cannot make the mounts private");

	owned_fd root = mount_tree_clone(skeleton, false, MOUNT_PLAIN | MOUNT_ATTR_RDONLY);

	if (root < 0 || mount_tree_make_root(root) < 0)
		return error_errno(err, "cannot make '%s' the root", skeleton);
	if (mount_new("proc", "/proc", no_options, FOR_KERNEL) < 0)
		return error_errno(err, "cannot mount '/proc'");
	return make_dev() < 0 ? error_errno(err, "cannot make '/dev'") : 0;
}
