#include "base/file_time.h"

#include <fcntl.h>
#include <sys/stat.h>

int64_t file_created_us(const char *path)
{
	struct statx status;

	if (statx(AT_FDCWD, path, 0, STATX_BTIME, &status) < 0 || !(status.stx_mask & STATX_BTIME))
		return 0;
	return status.stx_btime.tv_sec * 1000000 + status.stx_btime.tv_nsec / 1000;
}
