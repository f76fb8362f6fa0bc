#include "node/filesystem/volume.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <linux/major.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "node/filesystem/file_copy.h"
#include "node/filesystem/mounts.h"

#define LOOP_CONTROL "/dev/loop-control"
/*
 * `discard` gives freed blocks back to the host. The reserved blocks are for Paddock, which has the
 * capability to use them. They do not go to user 0, because an overlay writes as that user on the
 * stack's behalf. The last two options make the volume read-only after a write that the host
 * refused, which would otherwise go unnoticed.
 */
#define MOUNT_OPTIONS "discard,noinit_itable,resuid=65535,errors=remount-ro,data_err=abort"

/* The byte of an ext4 file system with the low bits of s_state, and EXT4_ERROR_FS among them. */
enum { STATE_OFFSET = 1024 + 0x3a, STATE_HAS_ERRORS = 0x2 };

enum { BLOCK = 4096, SMALL_VOLUME = 1 << 29, LOOP_CONTROL_MINOR = 237, ATTACH_TRIES = 1000 };
enum { RELEASE_TIMEOUT_MS = 20000, RELEASE_PAUSE_MS = 5, TOOL_TIMEOUT_MS = 10 * 60 * 1000 };

int64_t volume_size_for(int64_t bytes)
{
	return bytes - bytes % BLOCK;
}

#define run_tool(err, ...) run_tool_with((const char *const[]){ __VA_ARGS__, NULL }, err)

static int run_tool_with(const char *const *argv, struct error *err)
{
	scoped(process) tool = { 0 };

	strings_add_array(&tool.argv, argv);
	if (process_run(&tool, NULL, TOOL_TIMEOUT_MS, NULL, err) == 0)
		return 0;
	return err->kind == FAULT_MISSING ? error_hint(err, "install e2fsprogs") : -1;
}

/* The file gets a new inode, so that nothing which still has the old one open can write to it. */
static int create_file(const char *path, int64_t size, int *file, struct error *err)
{
	if (file_remove(path, err) < 0)
		return -1;
	*file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (*file < 0 || ftruncate(*file, size) < 0)
		return error_errno(err, "cannot create '%s'", path);
	return 0;
}

int volume_create(const char *path, int64_t size, struct error *err)
{
	/* A volume gains inodes only by whole groups of blocks, so a small one has small groups. */
	const char *group = size < SMALL_VOLUME ? "-g2048" : "-g32768";
	owned_fd file = -1;

	/* A sparse file reads as zeros, so nothing needs clearing. */
	if (create_file(path, size, &file, err) < 0 ||
	    run_tool(err, "/sbin/mkfs.ext4", "-qF", "-b4096", "-i8192", "-I256", "-m2", group,
		     "-O^resize_inode,sparse_super2",
		     "-Elazy_itable_init=1,lazy_journal_init=1,nodiscard,num_backup_sb=0",
		     path) < 0)
		return -1;
	return fsync(file) < 0 ? error_errno(err, "cannot write '%s'", path) : 0;
}

/*
 * Opens and locks the volume's file. The lock belongs to the open file, which a loop device holds
 * while it is attached, so this waits until the volume is mounted nowhere.
 */
static int open_locked(const char *path, int *file, struct error *err)
{
	int64_t deadline_ms = clock_monotonic_ms() + RELEASE_TIMEOUT_MS;

	*file = open(path, O_RDWR | O_CLOEXEC);
	if (*file < 0)
		return error_errno(err, "cannot open '%s'", path);
	while (flock(*file, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return error_errno(err, "cannot lock '%s'", path);
		if (clock_left_ms(deadline_ms) == 0)
			return error_set(err, FAULT_TRANSIENT, "'%s' is still mounted elsewhere",
					 path);
		clock_sleep_ms(RELEASE_PAUSE_MS);
	}
	return 0;
}

bool volume_is_unused(const char *path)
{
	owned_fd file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return file >= 0 && flock(file, LOCK_SH | LOCK_NB) == 0;
}

bool volume_has_errors(const char *path)
{
	owned_fd file = open(path, O_RDONLY | O_CLOEXEC);
	unsigned char state = 0;

	return file >= 0 && pread(file, &state, 1, STATE_OFFSET) == 1 && (state & STATE_HAS_ERRORS);
}

int volume_check(const char *path, struct error *err)
{
	scoped(error) repaired = { 0 };

	/* e2fsck also fails when it has repaired something, so a second run decides. */
	if (run_tool(&repaired, "/sbin/e2fsck", "-fp", path) == 0)
		return 0;
	return run_tool(err, "/sbin/e2fsck", "-fp", path);
}

int volume_copy_grown(const char *from, const char *to, int64_t size, struct error *err)
{
	owned(char) blocks = text_format("%lld", (long long)size / BLOCK);
	owned_fd original = -1;
	owned_fd copy = -1;
	struct stat status;

	if (open_locked(from, &original, err) < 0 || create_file(to, 0, &copy, err) < 0)
		return -1;
	if (fstat(original, &status) < 0 || file_copy_contents(original, copy, status.st_size) < 0)
		return error_errno(err, "cannot copy '%s'", from);
	if (volume_check(to, err) < 0 || run_tool(err, "/sbin/resize2fs", to, blocks) < 0)
		return -1;
	if (ftruncate(copy, size) < 0 || fsync(copy) < 0)
		return error_errno(err, "cannot write '%s'", to);
	return 0;
}

/* The embedded host's /dev has only the nodes that are made in it. */
static int open_device(const char *path, mode_t type, dev_t number)
{
	if (!file_exists(path) && mknod(path, type | 0600, number) < 0 && errno != EEXIST)
		return -1;
	return open(path, O_RDWR | O_CLOEXEC);
}

static int open_free_loop(int control, char **path)
{
	int index = ioctl(control, LOOP_CTL_GET_FREE);

	if (index < 0)
		return -1;

	/* The minor number is the index only where loop devices have no partitions. */
	owned(char) listed = text_format("/sys/block/loop%d/dev", index);
	owned(char) numbers = file_read_text(listed);
	const char *minor_text = numbers ? text_after(numbers, "7:") : NULL;
	uint64_t minor_number = 0;

	if (!minor_text || !text_to_number(minor_text, UINT32_MAX, &minor_number)) {
		errno = ENODEV;
		return -1;
	}
	text_move(path, text_format("/dev/loop%d", index));
	return open_device(*path, S_IFBLK, makedev(LOOP_MAJOR, minor_number));
}

/* Attaches the file to a free loop device. Returns the open device, or -1 with errno set. */
static int attach(int file, char **path)
{
	const struct loop_config config = {
		.fd = (uint32_t)file,
		.block_size = BLOCK,
		/* Direct I/O, where it is possible, keeps pages from being cached twice. */
		.info.lo_flags = LO_FLAGS_AUTOCLEAR | LO_FLAGS_DIRECT_IO,
	};
	owned_fd control = open_device(LOOP_CONTROL, S_IFCHR,
				       makedev(MISC_MAJOR, LOOP_CONTROL_MINOR));

	for (int tries = 0; control >= 0 && tries < ATTACH_TRIES; tries++) {
		owned_fd device = open_free_loop(control, path);

		if (device >= 0 && ioctl(device, LOOP_CONFIGURE, &config) == 0)
			return fd_take(&device);
		/* Another process may have taken the device first, or be just releasing it. */
		if (errno != EBUSY && errno != ENXIO)
			break;
	}
	return -1;
}

int volume_mount(const char *path, const char *point, struct error *err)
{
	owned(char) device_path = NULL;
	owned_fd file = -1;

	if (open_locked(path, &file, err) < 0)
		return -1;

	owned_fd device = attach(file, &device_path);

	if (device < 0)
		return error_errno(err, "cannot get a loop device, which a disk cap needs");
	if (mount(device_path, point, "ext4", MS_NOSUID | MS_NODEV, MOUNT_OPTIONS) < 0)
		return error_errno(err, "cannot mount '%s'", path);
	return 0;
}

int volume_unmount(const char *path, const char *point, struct error *err)
{
	owned_fd file = -1;

	if (mount_remove(point, err) < 0 || open_locked(path, &file, err) < 0)
		return -1;
	return fsync(file) < 0 ? error_errno(err, "cannot write '%s'", path) : 0;
}
