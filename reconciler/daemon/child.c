#include "daemon/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "daemon/alarm.h"

enum { TERMINATE_MS = 1000 };
enum { OUTPUT_MAX = 64 << 20, COMPLAINTS_MAX = 1 << 20 };

struct child {
	struct child_options options;
	pid_t pid; /* 0 once reaped */
	int handle, input_fd, output_fd, complaints_fd;
	/* Each is NULL once it is over. The child has ended when both are. */
	sd_event_source *exiting, *writing;
	struct alarm deadline;
	struct buffer output;
	bool late;
};

void child_kill(struct child *child)
{
	/* It is reaped only at the very end, so the id of its group cannot have been reused. */
	if (child->pid > 0)
		kill(-child->pid, SIGKILL);
}

void child_linger(const struct child *child, int64_t deadline_ms)
{
	struct pollfd output = { child->output_fd, POLLIN };
	char chunk[16384];

	while (poll(&output, 1, clock_left_ms(deadline_ms)) > 0 &&
	       read(output.fd, chunk, sizeof(chunk)) > 0)
		continue;
}

static int reap(struct child *child)
{
	int status = 0;

	if (child->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
	child->pid = 0;
	return status;
}

void child_free(struct child *child)
{
	if (!child)
		return;
	child_kill(child);
	reap(child);
	sd_event_source_disable_unref(child->exiting);
	sd_event_source_disable_unref(child->writing);
	alarm_release(&child->deadline);
	fd_close(&child->handle);
	fd_close(&child->input_fd);
	fd_close(&child->output_fd);
	fd_close(&child->complaints_fd);
	buffer_release(&child->output);
	free(child);
}

void child_terminate(struct child *child)
{
	if (child && child->pid > 0) {
		kill(-child->pid, SIGTERM);
		child_linger(child, clock_monotonic_ms() + TERMINATE_MS);
		/* Not the group: what the child started may still be tidying up. */
		kill(child->pid, SIGKILL);
		reap(child);
	}
	child_free(child);
}

DEFINE_OWNED(child)

static char *describe_end(const struct child *child, int status)
{
	if (child->late)
		return text_format("did not finish in %lld s",
				   (long long)child->options.timeout_ms / 1000);
	if (WIFSIGNALED(status))
		return text_format("was killed by signal %d", WTERMSIG(status));
	return text_format("exited with status %d", WEXITSTATUS(status));
}

/* The end of its output says that the processes it forked are gone as well. */
static void end_if_over(struct child *child)
{
	if (child->exiting || child->writing)
		return;

	int status = reap(child);
	owned(char) how = describe_end(child, status);
	scoped(buffer) complaints = { 0 };

	if (lseek(child->complaints_fd, 0, SEEK_SET) == 0)
		fd_read_all(child->complaints_fd, COMPLAINTS_MAX, &complaints);
	child->options.ended(&(struct child_end){ .ok = status == 0,
						  .late = child->late,
						  .killed = WIFSIGNALED(status),
						  .how = how,
						  .output = buffer_text(&child->output),
						  .complaints = buffer_text(&complaints) },
			     child->options.context);
	child_free(child);
}

static void hand_over_lines(struct child *child)
{
	for (;;) {
		char *newline = memchr(child->output.data, '\n', child->output.size);

		if (!newline)
			return;
		*newline = '\0';
		child->options.line(child->output.data, child->options.context);
		buffer_consume(&child->output, (size_t)(newline + 1 - child->output.data));
	}
}

static int on_output(sd_event_source *source UNUSED, int fd, uint32_t events UNUSED, void *context)
{
	struct child *child = context;
	char chunk[16384];
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

	if (got > 0 && child->output.size < OUTPUT_MAX) {
		buffer_add(&child->output, chunk, (size_t)got);
		if (child->options.line)
			hand_over_lines(child);
		return 0;
	}
	if (got > 0)
		child_kill(child);
	child->writing = sd_event_source_disable_unref(child->writing);
	end_if_over(child);
	return 0;
}

static int on_exit_of_child(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events UNUSED,
			    void *context)
{
	struct child *child = context;

	child->exiting = sd_event_source_disable_unref(child->exiting);
	end_if_over(child);
	return 0;
}

static void on_deadline(void *context)
{
	struct child *child = context;

	child->late = true;
	child_kill(child);
	/* Something outside its group could hold the pipe open for ever. */
	child->writing = sd_event_source_disable_unref(child->writing);
	end_if_over(child);
}

static int spawn(struct child *child, const struct process *process, struct error *err)
{
	const char *text = child->options.input;
	owned_fd input = process_input(text, text ? strlen(text) : 0);
	int ends[2];

	child->complaints_fd = process_input(NULL, 0);
	if (input < 0 || (child->options.held && flock(input, LOCK_EX) < 0) ||
	    child->complaints_fd < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot run '%s'", process->argv.items[0]);
	child->output_fd = ends[0];

	owned_fd output = ends[1];
	int complaints = child->options.shares_stderr ? STDERR_FILENO : child->complaints_fd;

	if (process_start(process, (const int[]){ input, output, complaints }, &child->pid, err) <
	    0)
		return -1;
	if (child->options.held)
		child->input_fd = fd_take(&input);
	return 0;
}

bool child_is_held(const struct child *child)
{
	return child->input_fd >= 0;
}

/* The child's standard input has the lock too, so the daemon's death does not let it go. */
void child_let_go(struct child *child)
{
	flock(child->input_fd, LOCK_UN);
	fd_close(&child->input_fd);
}

int child_await_word(struct error *err)
{
	owned_fd input = fd_reopen_reading(STDIN_FILENO);

	if (input < 0 || TEMP_FAILURE_RETRY(flock(input, LOCK_SH)) < 0)
		return error_errno(err, "cannot wait for the reconciler");
	return 0;
}

int child_start(sd_event *loop, const struct process *process, const struct child_options *options,
		struct child **out, struct error *err)
{
	owned(child) child = xalloc(sizeof(*child));

	child->options = *options;
	child->handle = child->input_fd = child->output_fd = child->complaints_fd = -1;
	alarm_init(&child->deadline, loop, on_deadline, child);
	if (spawn(child, process, err) < 0)
		return -1;
	child->handle = pidfd_open(child->pid, 0);

	int code = child->handle < 0 ? -errno :
				       sd_event_add_io(loop, &child->exiting, child->handle,
						       EPOLLIN, on_exit_of_child, child);

	if (code >= 0)
		code = sd_event_add_io(loop, &child->writing, child->output_fd, EPOLLIN, on_output,
				       child);
	if (code < 0)
		return error_code(err, code, "cannot watch '%s'", process->argv.items[0]);
	alarm_set(&child->deadline, options->timeout_ms);
	*out = take(child);
	return 0;
}

void child_explain_git(const struct child_end *end, const struct remote *remote, struct error *err)
{
	/* All that a git has said before it is killed is warnings. */
	if (end->late || end->killed || !*end->complaints)
		error_set(err, FAULT_PASSING, "git %s", end->how);
	else
		remote_explain(remote, end->complaints, err);
}
