#include "node/filesystem/space.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/filesystem/walk.h"
#include "spec/fields/quantity.h"

enum { SECTOR = 512, MEGABYTE = 1 << 20 };

/* A file with several names counts in part for each of them. */
struct tally {
	double bytes, files;
};

static int count_entry(void *context, const struct walk_entry *entry)
{
	struct tally *tally = context;
	double names = S_ISDIR(entry->status.st_mode) ? 1 : (double)MAX(entry->status.st_nlink, 1U);

	tally->bytes += (double)entry->status.st_blocks * SECTOR / names;
	tally->files += 1 / names;
	return 0;
}

int space_measure_paths(const char *directory, const struct strings *only, struct space *used,
			struct error *err)
{
	owned_fd top = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct tally tally = { 0 };
	struct walk walk = { .only = only, .visit = count_entry, .context = &tally };

	if (top < 0)
		return error_errno(err, "cannot open '%s'", directory);
	if (walk_tree(&walk, top, err) < 0)
		return -1;
	*used = (struct space){ (int64_t)tally.bytes, (int64_t)tally.files };
	return 0;
}

int space_measure(const char *disk, struct space *used, struct error *err)
{
	scoped(strings) counted = { 0 };

	if (directory_list(disk, &counted, err) < 0)
		return -1;
	strings_remove(&counted, path_name(STACK_ROOTS));
	return space_measure_paths(disk, &counted, used, err);
}

int space_find_free(const char *path, bool reserved, struct space *free_space, struct error *err)
{
	struct statvfs system;

	if (statvfs(path, &system) < 0)
		return error_errno(err, "cannot measure '%s'", path);
	free_space->bytes = (int64_t)((reserved ? system.f_bfree : system.f_bavail) *
				      system.f_frsize);
	free_space->files = (int64_t)system.f_ffree;
	return 0;
}

double megabytes(int64_t bytes)
{
	return (double)bytes / MEGABYTE;
}

int space_refuse_cap(struct space used, struct space room, int64_t cap, struct error *err)
{
	owned(char) size = size_format(cap);

	return error_set(err, FAULT_INPUT,
			 "the stack holds %.1fM in %lld files, more than a disk cap of %s has "
			 "room for (%.1fM in %lld files)",
			 megabytes(used.bytes), (long long)used.files, size, megabytes(room.bytes),
			 (long long)room.files);
}

int space_require_on_host(const char *path, int64_t bytes, struct error *err)
{
	struct space host;

	if (space_find_free(path, true, &host, err) < 0)
		return -1;
	if (host.bytes >= bytes)
		return 0;
	return error_set(
		err, FAULT_TRANSIENT,
		"a copy of the stack's data takes %.1fM, and the host's disk has %.1fM free",
		megabytes(bytes), megabytes(host.bytes));
}

bool space_is_shared_by_copies(const char *path)
{
	struct statfs system;

	return statfs(path, &system) == 0 &&
	       (system.f_type == XFS_SUPER_MAGIC || system.f_type == BTRFS_SUPER_MAGIC);
}

bool space_is_exhausted(const char *path)
{
	struct statvfs system;

	/* A write fails while a little is still free. Some file systems do not count files. */
	return statvfs(path, &system) == 0 && (system.f_bavail * system.f_frsize < MEGABYTE ||
					       (system.f_files > 0 && system.f_ffree == 0));
}

int space_blame_host(const char *path, struct error *err)
{
	return space_is_exhausted(path) ? error_wrap(err, "the host's disk is full") : -1;
}
