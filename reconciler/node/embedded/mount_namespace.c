#include "node/embedded/mount_namespace.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "node/systemd/host_state.h"
#include "node/systemd/mount_table.h"

enum { PLAIN = MS_NOSUID | MS_NODEV };

static bool is_needed(const char *point, const char *data_dir)
{
	static const char *const trees[] = { "/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64" };
	static const char *const points[] = { "/tmp", "/var", "/proc", "/sys" };

	for (size_t i = 0; i < ARRAY_SIZE(trees); i++)
		if (path_is_within(point, trees[i]))
			return true;
	return text_index(point, points, ARRAY_SIZE(points)) >= 0 ||
	       path_is_within(data_dir, point) || path_is_within(point, data_dir);
}

/* A mount kept here would keep its device busy after the machine has unmounted it. */
static int release_mounts(const char *data_dir, struct error *err)
{
	scoped(mount_table) mounts = { 0 };

	if (mount_table_read(&mounts, err) < 0)
		return -1;
	/* Errors are ignored: a mount that is locked or covered just stays. */
	for (size_t i = mounts.count; i-- > 0;)
		if (!is_needed(mounts.items[i].point, data_dir))
			umount2(mounts.items[i].point, MNT_DETACH | UMOUNT_NOFOLLOW);
	return 0;
}

static int mount_new(const char *type, const char *point, unsigned long flags, struct error *err)
{
	if (mount(type, point, type, flags, text_equal(type, "tmpfs") ? "mode=755" : NULL) < 0)
		return error_errno(err, "cannot mount '%s'", point);
	return 0;
}

/* Mounts `source` over `point`, unless `point` does not exist. */
static int cover(const char *point, const char *source, struct error *err)
{
	if (file_exists(point) && mount(source, point, NULL, MS_BIND | MS_REC, NULL) < 0)
		return error_errno(err, "cannot mount '%s' on '%s'", source, point);
	return 0;
}

/* This changes only our mount, so the file system stays writable for the machine. */
static int make_read_only(const char *point, struct error *err)
{
	struct mount_attr change = { .attr_set = MOUNT_ATTR_RDONLY };

	if (mount_setattr(AT_FDCWD, point, 0, &change, sizeof(change)) < 0)
		return error_errno(err, "cannot make '%s' read-only", point);
	return 0;
}

static int mount_kernel(const struct hierarchies *hierarchies, struct error *err)
{
	if (mount_new("proc", "/proc", PLAIN | MS_NOEXEC, err) < 0)
		return -1;
	if (cover("/proc/sys", "/proc/sys", err) < 0 || make_read_only("/proc/sys", err) < 0 ||
	    make_read_only("/sys", err) < 0)
		return -1;
	return hierarchies_mount(hierarchies, err);
}

static int replace_directories(struct error *err)
{
	static const char *const replaced[] = { "/run", "/etc/systemd", "/var/log",
						"/var/lib/systemd" };

	for (size_t i = 0; i < ARRAY_SIZE(replaced); i++)
		if (file_exists(replaced[i]) && mount_new("tmpfs", replaced[i], PLAIN, err) < 0)
			return -1;
	return 0;
}

/*
 * Returns a detached copy of the mounts at the path, which stays usable when the path is covered.
 */
static int clone_mounts(const char *path)
{
	return open_tree(AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
}

static int restore_mounts(int tree, const char *path, struct error *err)
{
	if (file_exists(path))
		return 0;
	if (directory_make(path, 0755, err) < 0)
		return -1;
	if (move_mount(tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return error_errno(err, "cannot mount '%s'", path);
	return 0;
}

/* The new /dev has none of the machine's hardware. */
static int mount_devices(struct error *err)
{
	static const struct {
		const char *path;
		unsigned major, minor;
	} devices[] = {
		{ "/dev/null", 1, 3 },	 { "/dev/zero", 1, 5 },	   { "/dev/full", 1, 7 },
		{ "/dev/random", 1, 8 }, { "/dev/urandom", 1, 9 }, { "/dev/tty", 5, 0 },
		{ "/dev/ptmx", 5, 2 },	 { "/dev/console", 1, 3 }, /* a file is mounted on it */
	};

	if (mount_new("tmpfs", "/dev", MS_NOSUID, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(devices); i++)
		if (mknod(devices[i].path, S_IFCHR, makedev(devices[i].major, devices[i].minor)) <
			    0 ||
		    chmod(devices[i].path, 0666) < 0)
			return error_errno(err, "cannot create '%s'", devices[i].path);
	if (directory_make("/dev/mqueue", 0755, err) < 0 ||
	    directory_make("/dev/shm", 0755, err) < 0)
		return -1;
	return mount_new("tmpfs", "/dev/shm", PLAIN, err);
}

static int mount_own_files(const char *data_dir, struct error *err)
{
	owned(char) journal = host_file(data_dir, HOST_FILE_JOURNAL);
	owned(char) console = host_file(data_dir, HOST_FILE_CONSOLE);
	owned(char) identity = host_file(data_dir, "machine-id");
	owned(char) random = random_hex(16);
	owned(char) line = text_format("%s\n", random);
	struct file_options durable = { .durable = true };

	/* The id names the journal's directory, so it is kept from one boot to the next. */
	if (!file_exists(identity) && file_replace_text(identity, line, durable, err) < 0)
		return -1;
	if (file_replace_text(console, "", (struct file_options){ 0 }, err) < 0 ||
	    directory_make(journal, 0700, err) < 0 ||
	    directory_make("/var/log/journal", 0755, err) < 0)
		return -1;
	if (cover("/var/log/journal", journal, err) < 0 ||
	    cover("/etc/machine-id", identity, err) < 0 || cover("/dev/console", console, err) < 0)
		return -1;
	return 0;
}

int embedded_mount(const char *data_dir, const struct hierarchies *hierarchies, struct error *err)
{
	/* This comes first, so that no mount made here reaches the machine. */
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return error_errno(err, "cannot make the mounts private");

	/* Each may be below a directory that is about to be replaced. */
	owned(char) resolver_file = path_absolute("/etc/resolv.conf");
	owned(char) resolver_directory = path_parent(resolver_file);
	owned_fd resolver = clone_mounts(resolver_directory);
	owned_fd data = clone_mounts(data_dir);

	if (data < 0)
		return error_errno(err, "cannot mount '%s'", data_dir);
	if (release_mounts(data_dir, err) < 0 || mount_kernel(hierarchies, err) < 0 ||
	    mount_devices(err) < 0 || replace_directories(err) < 0 ||
	    restore_mounts(data, data_dir, err) < 0 ||
	    (resolver >= 0 && restore_mounts(resolver, resolver_directory, err) < 0) ||
	    mount_own_files(data_dir, err) < 0)
		return -1;

	/* Units get copies of this namespace, and must see what is later unmounted in it. */
	if (mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL) < 0)
		return error_errno(err, "cannot share the mounts");
	return 0;
}
