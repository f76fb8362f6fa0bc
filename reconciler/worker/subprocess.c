#include "worker/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor_passing.h"
#include "base/file.h"
#include "base/text.h"
#include "loop/alarm.h"

enum { TERMINATE_MS = 1000 };
enum { OUTPUT_MAX = 64 << 20, STDERR_MAX = 1 << 20 };

struct subprocess {
	struct subprocess_options options;
	pid_t pid; /* 0 once reaped */
	int pidfd, input_fd, output_fd, stderr_fd;
	/* Each is NULL once it is over. The subprocess has ended when both are. */
	sd_event_source *exiting, *writing;
	struct alarm deadline;
	struct buffer output;
	bool late, overflowed;
	/* Of an interactive one: the input that its socket has had no room for. */
	sd_event_source *reading;
	struct buffer unsent;
	size_t sent;
	bool input_ends;
};

void subprocess_kill(struct subprocess *subprocess)
{
	/* It is reaped only at the very end, so the id of its group cannot have been reused. */
	if (subprocess->pid > 0)
		kill(-subprocess->pid, SIGKILL);
}

void subprocess_linger(const struct subprocess *subprocess, int64_t deadline_ms)
{
	struct pollfd output = { subprocess->output_fd, POLLIN };
	char chunk[16384];

	while (poll(&output, 1, clock_left_ms(deadline_ms)) > 0 &&
	       read(output.fd, chunk, sizeof(chunk)) > 0)
		continue;
}

static int reap(struct subprocess *subprocess)
{
	int status = 0;

	if (subprocess->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(subprocess->pid, &status, 0));
	subprocess->pid = 0;
	return status;
}

void subprocess_free(struct subprocess *subprocess)
{
	if (!subprocess)
		return;
	subprocess_kill(subprocess);
	reap(subprocess);
	sd_event_source_disable_unref(subprocess->exiting);
	sd_event_source_disable_unref(subprocess->writing);
	sd_event_source_disable_unref(subprocess->reading);
	buffer_release(&subprocess->unsent);
	alarm_release(&subprocess->deadline);
	fd_close(&subprocess->pidfd);
	fd_close(&subprocess->input_fd);
	fd_close(&subprocess->output_fd);
	fd_close(&subprocess->stderr_fd);
	buffer_release(&subprocess->output);
	free(subprocess);
}

void subprocess_terminate(struct subprocess *subprocess)
{
	if (subprocess && subprocess->pid > 0) {
		kill(-subprocess->pid, SIGTERM);
		subprocess_linger(subprocess, clock_monotonic_ms() + TERMINATE_MS);
		/* Not the group: what the subprocess started may still be tidying up. */
		kill(subprocess->pid, SIGKILL);
		reap(subprocess);
	}
	subprocess_free(subprocess);
}

DEFINE_OWNED(subprocess)

static char *describe_end(const struct subprocess *subprocess, int status)
{
	if (subprocess->late)
		return text_format("did not finish in %lld s",
				   (long long)subprocess->options.timeout_ms / 1000);
	if (subprocess->overflowed)
		return text_format("wrote more than %zu MiB", subprocess->options.output_max >> 20);
	if (WIFSIGNALED(status))
		return text_format("was killed by signal %d", WTERMSIG(status));
	return text_format("exited with status %d", WEXITSTATUS(status));
}

/* Its forks inherit its output, so the end of that output shows that they have ended too. */
static void end_if_over(struct subprocess *subprocess)
{
	if (subprocess->exiting || subprocess->writing)
		return;

	int status = reap(subprocess);
	owned(char) how = describe_end(subprocess, status);
	scoped(buffer) stderr_text = { 0 };

	if (lseek(subprocess->stderr_fd, 0, SEEK_SET) == 0)
		fd_read_all(subprocess->stderr_fd, STDERR_MAX, &stderr_text);
	subprocess->options.ended(
		&(struct subprocess_end){ .ok = status == 0 && !subprocess->overflowed,
					  .late = subprocess->late,
					  .killed = WIFSIGNALED(status),
					  .how = how,
					  .output = buffer_text(&subprocess->output),
					  .stderr_text = buffer_text(&stderr_text) },
		subprocess->options.context);
	subprocess_free(subprocess);
}

static void deliver_lines(struct subprocess *subprocess)
{
	for (;;) {
		char *newline = memchr(subprocess->output.data, '\n', subprocess->output.size);

		if (!newline)
			return;
		*newline = '\0';
		subprocess->options.line(subprocess->output.data, subprocess->options.context);
		buffer_consume(&subprocess->output,
			       (size_t)(newline + 1 - subprocess->output.data));
	}
}

static int on_output(sd_event_source *source UNUSED, int fd, uint32_t events UNUSED, void *context)
{
	struct subprocess *subprocess = context;
	char chunk[16384];
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

	if (got > 0 && subprocess->output.size < subprocess->options.output_max) {
		buffer_add(&subprocess->output, chunk, (size_t)got);
		if (subprocess->options.line && memchr(chunk, '\n', (size_t)got))
			deliver_lines(subprocess);
		return 0;
	}
	subprocess->overflowed = got > 0;
	if (subprocess->overflowed)
		subprocess_kill(subprocess);
	subprocess->writing = sd_event_source_disable_unref(subprocess->writing);
	end_if_over(subprocess);
	return 0;
}

static int on_process_exit(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
			   void *context)
{
	struct subprocess *subprocess = context;

	subprocess->exiting = sd_event_source_disable_unref(subprocess->exiting);
	end_if_over(subprocess);
	return 0;
}

static void on_deadline(void *context)
{
	struct subprocess *subprocess = context;

	subprocess->late = true;
	subprocess_kill(subprocess);
	/* Something outside its group could hold the pipe open for ever. */
	subprocess->writing = sd_event_source_disable_unref(subprocess->writing);
	end_if_over(subprocess);
}

static void send_unsent(struct subprocess *subprocess)
{
	struct buffer *unsent = &subprocess->unsent;

	while (subprocess->sent < unsent->size) {
		ssize_t count = send(subprocess->input_fd, unsent->data + subprocess->sent,
				     unsent->size - subprocess->sent, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (count < 0 && errno == EAGAIN) {
			sd_event_source_set_enabled(subprocess->reading, SD_EVENT_ONESHOT);
			return;
		}
		if (count < 0) {
			subprocess->input_ends = true;
			break;
		}
		subprocess->sent += (size_t)count;
	}
	buffer_release(unsent);
	subprocess->sent = 0;
	if (subprocess->input_ends)
		shutdown(subprocess->input_fd, SHUT_WR);
}

static int on_room_for_input(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
			     void *context)
{
	send_unsent(context);
	return 0;
}

void subprocess_send_line(struct subprocess *subprocess, const char *line)
{
	buffer_add_text(&subprocess->unsent, line);
	buffer_add_text(&subprocess->unsent, "\n");
	send_unsent(subprocess);
}

void subprocess_end_input(struct subprocess *subprocess)
{
	subprocess->input_ends = true;
	send_unsent(subprocess);
}

int subprocess_take_descriptor(struct subprocess *subprocess)
{
	return descriptor_receive(subprocess->input_fd);
}

void subprocess_set_deadline(struct subprocess *subprocess, int64_t timeout_ms)
{
	subprocess->options.timeout_ms = timeout_ms;
	alarm_set(&subprocess->deadline, timeout_ms);
}

void subprocess_clear_deadline(struct subprocess *subprocess)
{
	alarm_clear(&subprocess->deadline);
}

/* Returns the subprocess's standard input; -1 with errno set. */
static int open_input(struct subprocess *subprocess)
{
	const char *text = subprocess->options.input;
	int ends[2];

	if (!subprocess->options.interactive)
		return process_input(text, text ? strlen(text) : 0);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	subprocess->input_fd = ends[0];
	return ends[1];
}

static int spawn(struct subprocess *subprocess, const struct process *process, struct error *err)
{
	owned_fd input = open_input(subprocess);
	int ends[2];

	subprocess->stderr_fd = process_input(NULL, 0);
	if (input < 0 || subprocess->stderr_fd < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot run '%s'", process->argv.items[0]);
	subprocess->output_fd = ends[0];

	owned_fd output = ends[1];
	int errors = subprocess->options.shares_stderr ? STDERR_FILENO : subprocess->stderr_fd;

	return process_start(process, (const int[]){ input, output, errors }, &subprocess->pid,
			     err);
}

int subprocess_start(sd_event *loop, const struct process *process,
		     const struct subprocess_options *options, struct subprocess **out,
		     struct error *err)
{
	owned(subprocess) subprocess = xalloc(sizeof(*subprocess));

	subprocess->options = *options;
	if (!options->output_max)
		subprocess->options.output_max = OUTPUT_MAX;
	subprocess->pidfd = subprocess->input_fd = subprocess->output_fd = subprocess->stderr_fd =
		-1;
	alarm_init(&subprocess->deadline, loop, on_deadline, subprocess);
	if (spawn(subprocess, process, err) < 0)
		return -1;
	subprocess->pidfd = pidfd_open(subprocess->pid, 0);

	int code = subprocess->pidfd < 0 ?
			   -errno :
			   sd_event_add_io(loop, &subprocess->exiting, subprocess->pidfd, EPOLLIN,
					   on_process_exit, subprocess);

	if (code >= 0)
		code = sd_event_add_io(loop, &subprocess->writing, subprocess->output_fd, EPOLLIN,
				       on_output, subprocess);
	if (code >= 0 && options->interactive)
		code = sd_event_add_io(loop, &subprocess->reading, subprocess->input_fd, EPOLLOUT,
				       on_room_for_input, subprocess);
	if (code >= 0 && options->interactive)
		code = sd_event_source_set_enabled(subprocess->reading, SD_EVENT_OFF);
	if (code < 0)
		return error_code(err, code, "cannot watch '%s'", process->argv.items[0]);
	alarm_set(&subprocess->deadline, options->timeout_ms);
	*out = take(subprocess);
	return 0;
}
