#include "helpers/launcher/output.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { CHUNK_BYTES = 16 << 10, JOURNAL_WAIT_MS = 2000 };

int output_open(struct output *output, struct log_cap_options options, int *writer)
{
	struct stat status;
	int ends[2];

	log_cap_init(&output->cap, options);
	if (fstat(STDOUT_FILENO, &status) < 0)
		return -1;
	if (!S_ISSOCK(status.st_mode))
		return 0;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	output->pipe = ends[0];
	*writer = ends[1];
	/* A process of the stack can open the pipe too, and take what poll() has announced. */
	if (fcntl(output->pipe, F_SETFL, O_NONBLOCK) < 0)
		return -1;
	/* A server that root has started as another user may open /dev/stdout too. */
	return fchmod(*writer, 0622);
}

/* An error is ignored: if the relay stopped because the journal has gone, so would the command. */
static void write_log(const struct buffer *passed)
{
	fd_write_all(STDOUT_FILENO, passed->data, passed->size);
}

void output_relay(struct output *output, bool readable)
{
	scoped(buffer) passed = { 0 };
	char chunk[CHUNK_BYTES];

	if (readable) {
		ssize_t got = read(output->pipe, chunk, sizeof(chunk));

		if (got > 0)
			log_cap_add(&output->cap, chunk, (size_t)got, &passed);
		else if (got == 0 || errno != EAGAIN)
			fd_close(&output->pipe);
	}
	if (log_cap_wait_ms(&output->cap) == 0)
		log_cap_flush(&output->cap, &passed);
	write_log(&passed);
}

static bool await_pipe(const struct output *output, int timeout_ms)
{
	return poll(&(struct pollfd){ output->pipe, POLLIN }, 1, timeout_ms) > 0;
}

/*
 * The journal dates a line when it reads it. So waiting for that keeps the lines of one start from
 * being dated among those of the next.
 */
static void log_the_rest(struct output *output)
{
	int64_t deadline_ms = clock_monotonic_ms() + JOURNAL_WAIT_MS;
	scoped(buffer) passed = { 0 };
	int unread = 0;

	log_cap_finish(&output->cap, &passed);
	write_log(&passed);
	while (ioctl(STDOUT_FILENO, SIOCOUTQ, &unread) == 0 && unread > 0 &&
	       clock_left_ms(deadline_ms) > 0)
		clock_sleep_ms(1);
}

/* Relays what is in the pipe now. One more read finds the pipe's end. */
static void catch_up(struct output *output)
{
	int waiting = 0;

	ioctl(output->pipe, FIONREAD, &waiting);
	for (int reads = waiting / CHUNK_BYTES + 2; reads > 0 && await_pipe(output, 0); reads--)
		output_relay(output, true);
}

void output_add_note(struct output *output, const char *line)
{
	scoped(buffer) note = { 0 };
	scoped(buffer) passed = { 0 };

	catch_up(output);
	buffer_printf(&note, "%spaddock: %s\n", output->cap.mid_line ? "\n" : "", line);
	log_cap_add(&output->cap, note.data, note.size, &passed);
	write_log(&passed);
}

void output_finish(struct output *output)
{
	catch_up(output);
	log_the_rest(output);
	/* This fork is in the sandbox. It is not dumpable, so nothing there can take its socket. */
	if (output->pipe < 0 || fork() != 0)
		return;
	while (output->pipe >= 0)
		output_relay(output, await_pipe(output, log_cap_wait_ms(&output->cap)));
	log_the_rest(output);
	_exit(EXIT_SUCCESS);
}

void output_release(struct output *output)
{
	fd_close(&output->pipe);
	log_cap_release(&output->cap);
}
