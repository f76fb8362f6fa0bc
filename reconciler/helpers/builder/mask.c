#include "helpers/builder/mask.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/builder.h"
#include "base/file.h"
#include "base/text.h"

enum { CHUNK_BYTES = 16 << 10 };

struct mask {
	struct strings values;
	struct buffer held; /* output that may turn out to be the start of a value */
};

static void mask_release(struct mask *mask)
{
	strings_release(&mask->values);
	buffer_release(&mask->held);
}

void mask_read_secrets(struct pairs *secrets)
{
	for (char **variable = environ; *variable; variable++) {
		const char *rest = text_after(*variable, BUILDER_SECRET);
		const char *equals = rest ? strchr(rest, '=') : NULL;
		owned(char) name = equals ? text_slice(rest, (size_t)(equals - rest)) : NULL;

		if (name)
			pairs_set(secrets, name, equals + 1);
	}
}

/* A program may indent the lines of a key, or put a prefix before each, so they count singly. */
static void add_value(struct mask *mask, const char *value)
{
	scoped(strings) lines = { 0 };

	if (*value)
		strings_add(&mask->values, value);
	strings_split(&lines, value, "\r\n");
	list_each (line, &lines)
		if (strlen(*line) >= BUILDER_SECRET_MIN)
			strings_add(&mask->values, *line);
}

/*
 * The length of the longest value that the bytes start with, or 0. Sets `undecided` if they are the
 * start of a value, but end before it does.
 */
static size_t match(const struct mask *mask, const char *bytes, size_t size, bool *undecided)
{
	size_t longest = 0;

	list_each (value, &mask->values) {
		size_t length = **value == *bytes ? strlen(*value) : 0;

		if (length == 0 || memcmp(bytes, *value, MIN(length, size)) != 0)
			continue;
		if (length > size)
			*undecided = true;
		else
			longest = MAX(longest, length);
	}
	return longest;
}

/* Writes as much of what is held as can be judged, which with `is_last` is all of it. */
static void pass_on(struct mask *mask, bool is_last)
{
	scoped(buffer) passed = { 0 };
	size_t at = 0;

	while (at < mask->held.size) {
		bool undecided = false;
		size_t length = match(mask, mask->held.data + at, mask->held.size - at, &undecided);

		if (undecided && !is_last)
			break;
		if (length > 0)
			buffer_add_text(&passed, "***");
		else
			buffer_add(&passed, mask->held.data + at, 1);
		at += MAX(length, 1U);
	}
	if (at > 0)
		buffer_consume(&mask->held, at);
	fd_write_all(STDOUT_FILENO, passed.data, passed.size);
}

/* Returns how many bytes it has read. */
static int relay_chunk(struct mask *mask, int output)
{
	char chunk[CHUNK_BYTES];
	ssize_t got = read(output, chunk, sizeof(chunk));

	if (got <= 0)
		return 0;
	buffer_add(&mask->held, chunk, (size_t)got);
	pass_on(mask, false);
	return (int)got;
}

/* The caller keeps the pipe's other end open, so only `ended` ends this. */
static void relay(struct mask *mask, int output, int ended)
{
	struct pollfd watched[] = { { ended, POLLIN }, { output, POLLIN } };
	int waiting = 0;

	while (poll(watched, ARRAY_SIZE(watched), -1) > 0 && !watched[0].revents)
		relay_chunk(mask, output);
	ioctl(output, FIONREAD, &waiting);
	for (int got = 1; waiting > 0 && got > 0; waiting -= got)
		got = relay_chunk(mask, output);
	pass_on(mask, true);
}

int mask_run(const struct process *process, const struct pairs *secrets, int *status,
	     struct error *err)
{
	scoped(mask) mask = { 0 };
	int ends[2];
	pid_t pid = 0;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");

	owned_fd output = ends[0];
	owned_fd writer = ends[1];

	/* A step that runs as another user may open /dev/stdout. */
	if (fchmod(writer, 0622) < 0 || fcntl(output, F_SETFL, O_NONBLOCK) < 0)
		return error_errno(err, "cannot prepare a pipe");
	if (process_start(process, (int[]){ -1, writer, writer }, &pid, err) < 0)
		return -1;

	owned_fd ended = pidfd_open(pid, 0);

	if (ended < 0)
		return error_errno(err, "cannot follow the command");
	list_each (secret, secrets)
		add_value(&mask, secret->value);
	relay(&mask, output, ended);
	return waitpid(pid, status, 0) < 0 ? error_errno(err, "cannot wait for the command") : 0;
}
