#include "cli/mcp/tool_process.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/client/client.h"

enum { TIMEOUT_S = 2 * 3600 };

struct tool_process {
	void (*finished)(void *context, json_t *result);
	void *context;
	pid_t pid; /* 0 once it has been reaped */
	int output_fd;
	sd_event_source *writing;
	struct buffer output;
};

static _Noreturn void run_in_fork(const struct tool_order *order, int output, pid_t parent)
{
	/* A copy of a client's connection would keep that open for as long as this call runs. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent ||
	    dup2(output, STDOUT_FILENO) < 0 || close_range(STDERR_FILENO + 1, ~0U, 0) < 0)
		_exit(EXIT_FAILURE);
	alarm(TIMEOUT_S);
	if (order->token)
		client_use_token(order->token);

	char *text = json_canonical(tool_call(order->tool, order->cli, order->arguments));

	_exit(fd_write_all(STDOUT_FILENO, text, strlen(text)) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}

static int reap(struct tool_process *process)
{
	int status = 0;

	TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
	process->pid = 0;
	return status;
}

static json_t *read_result(struct tool_process *process)
{
	int status = reap(process);
	scoped(error) err = { 0 };
	json_t *result = NULL;

	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		error_set(&err, FAULT_TRANSIENT, "the tool did not finish in %d s", TIMEOUT_S);
	else if (WIFSIGNALED(status))
		error_set(&err, FAULT_TRANSIENT, "the tool was killed by signal %d",
			  WTERMSIG(status));
	else if (status != 0)
		error_set(&err, FAULT_TRANSIENT, "the tool exited with status %d",
			  WEXITSTATUS(status));
	else if (json_parse(buffer_text(&process->output), process->output.size, &result, &err) ==
		 0)
		return result;
	return tool_error_result(&err);
}

static int on_output(sd_event_source *source UNUSED, int fd, uint32_t events UNUSED, void *context)
{
	struct tool_process *process = context;
	char chunk[65536];
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

	if (got > 0)
		buffer_add(&process->output, chunk, (size_t)got);
	else
		process->finished(process->context, read_result(process));
	return 0;
}

void tool_process_free(struct tool_process *process)
{
	if (!process)
		return;
	if (process->pid > 0) {
		kill(process->pid, SIGKILL);
		reap(process);
	}
	sd_event_source_disable_unref(process->writing);
	fd_close(&process->output_fd);
	buffer_release(&process->output);
	free(process);
}

DEFINE_OWNED(tool_process)

int tool_process_start(sd_event *loop, const struct tool_order *order, struct tool_process **out,
		       struct error *err)
{
	const pid_t parent = getpid();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot start the tool");

	owned(tool_process) process = xalloc(sizeof(*process));
	owned_fd output = ends[1];

	*process = (struct tool_process){ order->finished, order->context, .output_fd = ends[0] };

	int code = sd_event_add_io(loop, &process->writing, ends[0], EPOLLIN, on_output, process);

	if (code < 0)
		return error_code(err, -code, "cannot start the tool");
	process->pid = fork();
	if (process->pid < 0)
		return error_errno(err, "cannot start the tool");
	if (process->pid == 0)
		run_in_fork(order, output, parent);
	*out = take(process);
	return 0;
}
