#include "base/failpoint.h"

#include <fcntl.h>
#include <signal.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

static void trace(const char *directory, const char *name)
{
	owned(char) path = text_format("%s/trace", directory);
	owned_fd fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	if (fd >= 0)
		dprintf(fd, "%s\n", name);
}

void failpoint(const char *name)
{
	const char *directory = secure_getenv("PADDOCK_FAILPOINTS");

	if (!directory)
		return;
	trace(directory, name);

	owned(char) armed = text_format("%s/%s", directory, name);
	owned(char) hit = text_format("%s.hit", armed);
	owned(char) effect = file_read_text(armed);

	if (!effect || rename(armed, hit) < 0)
		return;
	if (!text_equal(effect, "pause"))
		raise(SIGKILL);
	while (file_exists(hit))
		clock_sleep_ms(10);
}

int64_t failpoint_number(const char *name, int64_t usual)
{
	const char *directory = secure_getenv("PADDOCK_FAILPOINTS");
	owned(char) path = directory ? text_format("%s/%s", directory, name) : NULL;
	owned(char) text = path ? file_read_text(path) : NULL;
	uint64_t number = 0;

	return text && text_to_number(text, INT32_MAX, &number) ? (int64_t)number : usual;
}
