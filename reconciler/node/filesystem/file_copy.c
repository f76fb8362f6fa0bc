#include "node/filesystem/file_copy.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { CHUNK = 1 << 16 };

static int copy_data(int original, int copy, off_t at, off_t end, bool fresh)
{
	char wanted[CHUNK], present[CHUNK];

	while (at < end) {
		ssize_t got = pread(original, wanted, (size_t)MIN(end - at, CHUNK), at);

		if (got <= 0)
			return (int)got;

		size_t size = (size_t)got;
		bool same = !fresh && pread(copy, present, size, at) == got &&
			    memcmp(wanted, present, size) == 0;

		if (!same &&
		    (lseek(copy, at, SEEK_SET) < 0 || fd_write_all(copy, wanted, size) < 0))
			return -1;
		at += got;
	}
	return 0;
}

static int make_hole(int copy, off_t at, off_t end)
{
	if (fallocate(copy, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, at, end - at) == 0)
		return 0;
	/* Without hole punching, the copy is cut off here, and what follows is written again. */
	return errno == EOPNOTSUPP ? ftruncate(copy, at) : -1;
}

/* Where the next data or hole begins, or `size` if there is none before that. */
static off_t find_next(int file, off_t at, int what, off_t size)
{
	off_t found = lseek(file, at, what);

	return found < 0 && errno == ENXIO ? size : MIN(found, size);
}

int file_copy_contents(int original, int copy, off_t size)
{
	struct stat before;

	if (fstat(copy, &before) < 0 || (before.st_size > size && ftruncate(copy, size) < 0))
		return -1;
	if (ioctl(copy, FICLONE, original) == 0)
		return ftruncate(copy, size);

	bool fresh = before.st_size == 0;

	for (off_t at = 0; at < size;) {
		off_t data = find_next(original, at, SEEK_DATA, size);
		off_t hole = data < 0 ? -1 : find_next(original, data, SEEK_HOLE, size);

		if (hole < 0 || (!fresh && data > at && make_hole(copy, at, data) < 0) ||
		    copy_data(original, copy, data, hole, fresh) < 0)
			return -1;
		at = MAX(hole, at + 1);
	}
	return ftruncate(copy, size);
}
