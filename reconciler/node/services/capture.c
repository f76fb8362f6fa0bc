#include "node/services/capture.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

/* A pipe of the largest size is empty after this many reads. */
enum { CHUNK_SIZE = 64 << 10, LAST_READS = 16 };

struct stream {
	int from, to;
};

static void stream_release(struct stream *stream)
{
	fd_close(&stream->from);
	fd_close(&stream->to);
}

/* The stack's user owns it, so that the command can also open it as /dev/stdout. */
static int stream_open(struct stream *stream, uid_t uid)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	*stream = (struct stream){ ends[0], ends[1] };
	return fchown(stream->to, uid, uid) < 0 ? -1 : fcntl(stream->from, F_SETFL, O_NONBLOCK);
}

/* Reads once, so that a command which never stops printing cannot hold up the rest. */
static bool drain(int fd, int stream, size_t limit, struct capture *capture)
{
	struct buffer *into = stream == STDOUT_FILENO ? &capture->output : &capture->errors;
	char chunk[CHUNK_SIZE];
	ssize_t got = read(fd, chunk, sizeof(chunk));

	if (got <= 0)
		return false;
	head_tail_add(stream == STDOUT_FILENO ? &capture->output_ends : &capture->errors_ends,
		      chunk, (size_t)got);
	capture->truncated |= into->size + (size_t)got > limit;
	buffer_add(into, chunk, MIN((size_t)got, limit - into->size));
	return true;
}

static int follow(struct task *task, const int from[2], size_t limit, struct capture *capture,
		  struct error *err)
{
	struct pollfd watched[] = { { from[0], POLLIN },
				    { from[1], POLLIN },
				    { -1, POLLIN },
				    { capture->stop_fd ? capture->stop_fd : -1, POLLIN } };

	for (;;) {
		if (task_poll(task, &capture->end, err) < 0)
			return -1;
		if (capture->end.ended)
			return 0;
		watched[2].fd = task_descriptor(task);
		if (poll(watched, ARRAY_SIZE(watched), task_wait_ms(task)) < 0 && errno != EINTR)
			return error_errno(err, "cannot wait for the command");
		if (watched[3].revents)
			return error_set(err, FAULT_TRANSIENT, "the command was called off");
		drain(from[0], STDOUT_FILENO, limit, capture);
		drain(from[1], STDERR_FILENO, limit, capture);
	}
}

int capture_seal_input(const struct buffer *bytes)
{
	owned_fd input = process_input(bytes->data, bytes->size);

	if (input < 0 ||
	    fcntl(input, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
		return -1;
	return fd_take(&input);
}

int capture_run(const struct host *host, const struct task_request *request, int input,
		size_t limit, struct capture *capture, struct error *err)
{
	scoped(stream) out = { -1, -1 };
	scoped(stream) errors = { -1, -1 };
	owned_fd nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct task_request piped = *request;
	owned(task) task = NULL;

	if (nothing < 0 || stream_open(&out, request->record->uid) < 0 ||
	    stream_open(&errors, request->record->uid) < 0)
		return error_errno(err, "cannot make pipes for the command");
	piped.stdio = (const int[]){ input >= 0 ? input : nothing, out.to, errors.to };
	piped.label = NULL;
	if (task_start(host, &piped, &task, err) < 0 ||
	    follow(task, (const int[]){ out.from, errors.from }, limit, capture, err) < 0)
		return -1;
	capture->end.cause = capture->cause = text_copy(capture->end.cause);
	/* With its leftovers killed, what is in the pipes is all there is. */
	task_free(take(task));
	for (int reads = 0; !capture->truncated || reads < 2 * LAST_READS; reads++)
		if (!drain(out.from, STDOUT_FILENO, limit, capture) &&
		    !drain(errors.from, STDERR_FILENO, limit, capture))
			break;
	return 0;
}

void capture_release(struct capture *capture)
{
	free(capture->cause);
	buffer_release(&capture->output);
	buffer_release(&capture->errors);
	head_tail_release(&capture->output_ends);
	head_tail_release(&capture->errors_ends);
}
