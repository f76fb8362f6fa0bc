#include "supervision/activity.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "supervision/lock.h"
#include "supervision/traffic.h"

enum { PAUSE_MS = 10 };

static int open_file(const char *traffic)
{
	owned(char) path = text_format("%s/" TRAFFIC_ACTIVITY, traffic);

	return open(path, O_RDONLY | O_CLOEXEC);
}

bool activity_is_asleep(const char *traffic)
{
	owned(char) path = text_format("%s/" TRAFFIC_ASLEEP, traffic);

	return file_exists(path);
}

struct activity activity_read(const char *traffic)
{
	owned_fd file = open_file(traffic);
	struct activity activity = { activity_is_asleep(traffic), lock_is_held(file) };
	struct stat status;

	/* A use ends with a new time and then the end of its lock, so the time is read second. */
	if (fstat(file, &status) == 0)
		activity.last_used = activity.in_use ? clock_now() : status.st_mtime;
	return activity;
}

void activity_touch(const char *traffic)
{
	int file = open_file(traffic);

	activity_end(&file);
}

int activity_begin(const char *traffic)
{
	int file = open_file(traffic);

	lock_take(file);
	if (activity_is_asleep(traffic))
		futimens(file, NULL);
	return file;
}

void activity_end(int *held)
{
	if (*held >= 0)
		futimens(*held, NULL);
	fd_close(held);
}

bool activity_await_waking(const char *traffic, int64_t patience_ms)
{
	int64_t deadline_ms = clock_monotonic_ms() + patience_ms;

	while (activity_is_asleep(traffic)) {
		if (clock_left_ms(deadline_ms) == 0)
			return false;
		clock_sleep_ms(PAUSE_MS);
	}
	return true;
}
