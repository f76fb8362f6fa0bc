#include "node/storage/mount_point.h"

#include <unistd.h>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/filesystem/mounts.h"

int mount_point_clear(const char *home, struct error *err)
{
	owned(char) disk = text_format("%s/" STACK_DISK, home);

	if (rmdir(disk) == 0 || errno == ENOENT)
		return 0;

	owned(char) suffix = random_hex(4);
	owned(char) aside = text_format("%s/" DISK_SET_ASIDE "%s", home, suffix);

	if (rename(disk, aside) < 0)
		return error_errno(err, "cannot move '%s'", disk);
	log_warning("what was below the mount point '%s' is now in '%s'", disk, aside);
	return 0;
}

int mount_point_close(const char *home, struct error *err)
{
	/* The parentheses tell clang-tidy that no comma is missing inside that macro. */
	static const char *const points[] = { STACK_LOWER, STACK_STATE, DISK_UNFINISHED,
					      (WORKSPACE_DISK), STACK_DISK };

	for (size_t i = 0; i < ARRAY_SIZE(points); i++) {
		owned(char) path = text_format("%s/%s", home, points[i]);

		if (mount_remove(path, err) < 0)
			return -1;
	}
	return 0;
}
