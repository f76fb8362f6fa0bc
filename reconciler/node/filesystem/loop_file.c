#include "node/filesystem/loop_file.h"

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
#include "base/text.h"
#include "node/filesystem/mounts.h"

#define LOOP_CONTROL "/dev/loop-control"

enum { BLOCK = 4096, LOOP_CONTROL_MINOR = 237, ATTACH_TRIES = 1000 };
enum { RELEASE_TIMEOUT_MS = 20000, RELEASE_PAUSE_MS = 5 };

/* The lock belongs to the open file, which a loop device holds while it is attached. */
int loop_file_lock(const char *path, int *file, struct error *err)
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

bool loop_file_is_unused(const char *path)
{
	owned_fd file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return file >= 0 && flock(file, LOCK_SH | LOCK_NB) == 0;
}

/* The embedded host's /dev has only the nodes that are made in it. */
static int open_device(const char *path, mode_t type, dev_t number)
{
	if (!file_exists(path) && mknod(path, type | 0600, number) < 0 && errno != EEXIST)
		return -1;
	return open(path, O_RDWR | O_CLOEXEC);
}

static int open_loop(const char *name, char **path)
{
	/* The minor number is the one in the name only where loop devices have no partitions. */
	owned(char) listed = text_format("/sys/block/%s/dev", name);
	owned(char) numbers = file_read_text(listed);
	const char *minor_text = numbers ? text_after(numbers, "7:") : NULL;
	uint64_t minor_number = 0;

	if (!minor_text || !text_to_number(minor_text, UINT32_MAX, &minor_number)) {
		errno = ENODEV;
		return -1;
	}
	text_move(path, text_format("/dev/%s", name));
	return open_device(*path, S_IFBLK, makedev(LOOP_MAJOR, minor_number));
}

static int open_free_loop(int control, char **path)
{
	int index = ioctl(control, LOOP_CTL_GET_FREE);
	owned(char) name = index < 0 ? NULL : text_format("loop%d", index);

	return name ? open_loop(name, path) : -1;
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

int loop_file_mount(const char *path, const char *point, const char *type, unsigned long flags,
		    const char *options, struct error *err)
{
	owned(char) device_path = NULL;
	owned_fd file = -1;

	if (loop_file_lock(path, &file, err) < 0)
		return -1;

	owned_fd device = attach(file, &device_path);

	if (device < 0)
		return error_errno(err,
				   "cannot get a loop device, which a disk cap or a pool needs");
	if (mount(device_path, point, type, flags | MS_NOSUID | MS_NODEV, options) < 0)
		return error_errno(err, "cannot mount '%s'", path);
	return 0;
}

int loop_file_unmount(const char *path, const char *point, struct error *err)
{
	owned_fd file = -1;

	if (mount_remove(point, err) < 0 || loop_file_lock(path, &file, err) < 0)
		return -1;
	return fsync(file) < 0 ? error_errno(err, "cannot write '%s'", path) : 0;
}

int loop_device_refresh_size(const char *name, struct error *err)
{
	owned(char) path = NULL;
	owned_fd device = open_loop(name, &path);

	if (device < 0 || ioctl(device, LOOP_SET_CAPACITY, 0) < 0)
		return error_errno(err, "cannot enlarge the device '%s'", name);
	return 0;
}
