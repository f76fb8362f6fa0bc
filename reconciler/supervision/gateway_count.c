#include "supervision/gateway_count.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define VERSION "1 "

enum { FILE_MAX = 64 };

static char *format_count(uint64_t count)
{
	return text_format(VERSION "%015" PRIu64 "\n", count);
}

int gateway_count_create(const char *path, uint64_t count, struct error *err)
{
	owned(char) text = format_count(count);

	return file_replace_text(path, text, (struct file_options){ .mode = 0666, .durable = true },
				 err);
}

int gateway_count_read(const char *path, uint64_t *count, struct error *err)
{
	scoped(buffer) contents = { 0 };

	if (file_read(path, FILE_MAX, &contents, err) < 0)
		return -1;

	owned(char) digits = text_copy(text_after(buffer_text(&contents), VERSION));

	if (digits)
		text_trim_end(digits);
	if (!digits || !text_to_number(digits, INT64_MAX, count))
		return error_set(err, FAULT_INPUT, "'%s' holds no count", path);
	return 0;
}

int gateway_count_raise(const char *path, uint64_t limit, struct error *err)
{
	owned_fd fd = open(path, O_WRONLY | O_CLOEXEC);
	uint64_t count = 0;

	if (fd < 0 || flock(fd, LOCK_EX) < 0)
		return error_errno(err, "cannot open '%s'", path);
	if (gateway_count_read(path, &count, err) < 0)
		return error_set(err, FAULT_TRANSIENT, "cannot read the count in '%s'", path);
	if (limit && count >= limit)
		return error_set(err, FAULT_DENIED,
				 "the stack has spent its budget of %" PRIu64
				 " request%s ('max_requests')",
				 limit, plural(limit));

	owned(char) text = format_count(count + 1);

	if (fd_write_all(fd, text, strlen(text)) < 0 || (limit && fdatasync(fd) < 0))
		return error_errno(err, "cannot write '%s'", path);
	return 0;
}
