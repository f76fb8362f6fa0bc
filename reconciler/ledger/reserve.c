#include "ledger/reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "model/layout.h"

/* A commit takes about five blocks, so a step is some twenty-five commits. */
enum { RESERVE_BYTES = 4 << 20, STEP_BYTES = 512 << 10 };

static int open_reserve(const char *data_dir)
{
	owned(char) path = layout_path(data_dir, LAYOUT_RESERVE);

	return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

void reserve_fill(const char *data_dir)
{
	owned_fd fd = open_reserve(data_dir);

	if (fd >= 0)
		posix_fallocate(fd, 0, RESERVE_BYTES);
}

bool reserve_give_up_some(const char *data_dir)
{
	owned_fd fd = open_reserve(data_dir);
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && status.st_size > 0 &&
	       ftruncate(fd, MAX(status.st_size - STEP_BYTES, 0)) == 0;
}

int reserve_flush(const char *data_dir, struct ledger *ledger, struct error *err)
{
	while (ledger_flush(ledger, err) < 0) {
		if (!reserve_give_up_some(data_dir))
			return -1;
		error_release(err);
	}
	return 0;
}
