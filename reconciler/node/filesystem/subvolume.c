#include "node/filesystem/subvolume.h"

#include <btrfsutil.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

enum { FREEING_TIMEOUT_MS = 30000, FREEING_PAUSE_MS = 10 };

int btrfs_overwrite_in_place(int file)
{
	int flags = 0;

	if (ioctl(file, FS_IOC_GETFLAGS, &flags) < 0)
		return -1;
	flags |= FS_NOCOW_FL;
	return ioctl(file, FS_IOC_SETFLAGS, &flags);
}

int subvolume_create(const char *path, struct error *err)
{
	owned_fd top = btrfs_util_create_subvolume(path, 0, NULL, NULL) ?
			       -1 :
			       open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* A database overwrites its pages all the time, and a copy on each write would slow it. */
	if (top < 0 || btrfs_overwrite_in_place(top) < 0 || fchmod(top, 0755) < 0)
		return error_errno(err, "cannot create the subvolume '%s'", path);
	return 0;
}

int subvolume_snapshot(const char *from, const char *to, struct error *err)
{
	if (btrfs_util_create_snapshot(from, to, 0, NULL, NULL))
		return error_errno(err, "cannot take a snapshot of '%s'", from);
	return 0;
}

bool subvolume_is_at(const char *path)
{
	return btrfs_util_is_subvolume(path) == BTRFS_UTIL_OK;
}

int subvolume_id(const char *path, uint64_t *id, struct error *err)
{
	if (btrfs_util_subvolume_id(path, id))
		return error_errno(err, "cannot look at the subvolume '%s'", path);
	return 0;
}

bool subvolume_id_exists(const char *path, uint64_t id)
{
	return btrfs_util_subvolume_info(path, id, NULL) != BTRFS_UTIL_ERROR_SUBVOLUME_NOT_FOUND;
}

int subvolume_delete(const char *path, struct error *err)
{
	if (subvolume_is_at(path) && btrfs_util_delete_subvolume(path, 0))
		return error_errno(err, "cannot delete the subvolume '%s'", path);
	return 0;
}

int subvolume_delete_and_wait(const char *path, struct error *err)
{
	int64_t deadline_ms = clock_monotonic_ms() + FREEING_TIMEOUT_MS;
	owned(char) above = path_parent(path);
	uint64_t id = 0;

	if (!subvolume_is_at(path))
		return 0;
	if (subvolume_id(path, &id, err) < 0 || subvolume_delete(path, err) < 0)
		return -1;
	/* One commit starts the freeing, and another makes its result count. */
	do {
		if (btrfs_commit(above, err) < 0)
			return -1;
		clock_sleep_ms(FREEING_PAUSE_MS);
	} while (subvolume_id_exists(above, id) && clock_left_ms(deadline_ms) > 0);
	return btrfs_commit(above, err);
}

int btrfs_commit(const char *path, struct error *err)
{
	return btrfs_util_sync(path) ? error_errno(err, "cannot write to '%s'", path) : 0;
}
