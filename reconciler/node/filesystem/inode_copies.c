/*
 * An unchanged ctime proves a copy current only if no write can have slipped past it:
 *
 *  - A write sets the ctime when it begins. So the ctime must be older than a
 *    moment at which none was under way, by more than any timestamp's coarseness.
 *  - A store to a mapped page sets it only if the page was clean. So the file is
 *    written back before it is read, on a file system known to work that way.
 *
 * Every other file is compared with its copy byte by byte.
 */
#include "node/filesystem/inode_copies.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <search.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "node/filesystem/file_copy.h"

enum { COARSENESS_S = 2 };

struct version {
	uint64_t device, inode;
	int64_t changed_s, changed_ns;
};

static int compare_versions(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct version));
}

static char *name_of(const struct stat *inode)
{
	return text_format("%jx-%jx", (uintmax_t)inode->st_dev, (uintmax_t)inode->st_ino);
}

/* True if every later store through a mapping will set the ctime. */
static bool protect_pages(int file)
{
	struct statfs system;

	if (fstatfs(file, &system) < 0 ||
	    (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC &&
	     system.f_type != BTRFS_SUPER_MAGIC))
		return false;
	return sync_file_range(file, 0, 0,
			       SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
				       SYNC_FILE_RANGE_WAIT_AFTER) == 0;
}

static void remember(struct inode_copies *copies, const struct version *version)
{
	struct version *kept = xalloc(sizeof(*kept));

	*kept = *version;
	if (!tsearch(kept, &copies->current, compare_versions))
		out_of_memory();
}

int inode_copies_update(struct inode_copies *copies, const struct walk_entry *file, time_t quiet)
{
	const struct stat *status = &file->status;
	const struct version version = { status->st_dev, status->st_ino, status->st_ctim.tv_sec,
					 status->st_ctim.tv_nsec };

	if (tfind(&version, &copies->current, compare_versions))
		return 0;

	/*
	 * The file is opened through its handle, since its name could be a FIFO's by now.
	 * O_NONBLOCK keeps a lease on the file from blocking us.
	 */
	owned(char) handle = text_format("/proc/self/fd/%d", file->handle);
	owned_fd original = open(handle, O_RDONLY | O_NONBLOCK | O_NOATIME | O_CLOEXEC);

	if (original < 0)
		return -1;

	owned(char) name = name_of(status);
	owned_fd copy = openat(copies->directory, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	bool current = version.changed_s < quiet - COARSENESS_S && protect_pages(original);

	if (copy < 0 || file_copy_contents(original, copy, status->st_size) < 0)
		return -1;
	if (current)
		remember(copies, &version);
	return 0;
}

int inode_copies_link(const struct inode_copies *copies, const struct stat *inode, int directory,
		      const char *name)
{
	owned(char) copy = name_of(inode);

	if (linkat(copies->directory, copy, directory, name, 0) == 0)
		return 0;
	/*
	 * If the original has the most links that a file can have, our own name for the copy must
	 * be given up.
	 */
	return errno == EMLINK ? renameat(copies->directory, copy, directory, name) : -1;
}

void inode_copies_release(struct inode_copies *copies)
{
	tdestroy(copies->current, free);
	fd_close(&copies->directory);
}
