#include "base/process.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum { OUTPUT_MAX = 64 << 20 };

void process_release(struct process *process)
{
	strings_release(&process->argv);
	pairs_release(&process->env);
}

static int redirect(const int stdio[3])
{
	int moved[3];

	/* Duplicate the descriptors first, since one of them may itself be 0, 1 or 2. */
	for (int i = 0; i < 3; i++) {
		moved[i] = fcntl(stdio[i] >= 0 ? stdio[i] : open("/dev/null", O_RDWR), F_DUPFD, 3);
		if (moved[i] < 0)
			return -1;
	}
	for (int i = 0; i < 3; i++)
		if (dup2(moved[i], i) < 0)
			return -1;
	return close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
}

/* Runs in the forked subprocess. It returns only on failure, with errno set. */
static void exec_program(const struct process *process, const int stdio[3], pid_t parent)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	if (process->directory && chdir(process->directory) < 0)
		return;
	/*
	 * Change the user before asking for the parent-death signal, since the change would cancel
	 * it.
	 */
	if (process->user &&
	    (setgroups(0, NULL) < 0 || setgid(process->user) < 0 || setuid(process->user) < 0))
		return;
	if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent ||
	    redirect(stdio) < 0 || (process->kept_fd && fcntl(process->kept_fd, F_SETFD, 0) < 0))
		return;
	list_each (variable, &process->env)
		if (variable->value ? setenv(variable->key, variable->value, 1) :
				      unsetenv(variable->key))
			return;
	execvp(process->program ? process->program : process->argv.items[0], process->argv.items);
}

int process_start(const struct process *process, const int stdio[3], pid_t *pid, struct error *err)
{
	const char *program = process->argv.items[0];
	int ends[2], code = 0;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot run '%s'", program);

	owned_fd report = ends[0];
	owned_fd report_to = ends[1];
	pid_t parent = getpid(), child = fork();

	if (child < 0)
		return error_errno(err, "cannot run '%s'", program);
	if (child == 0) {
		exec_program(process, stdio, parent);
		code = errno;
		fd_write_all(report_to, &code, sizeof(code));
		_exit(127);
	}

	/* A successful exec closes the pipe with nothing written. */
	fd_close(&report_to);
	if (TEMP_FAILURE_RETRY(read(report, &code, sizeof(code))) <= 0) {
		*pid = child;
		return 0;
	}
	waitpid(child, NULL, 0);
	if (code == ENOENT)
		return error_set(err, FAULT_MISSING, "the program '%s' is not installed", program);
	return error_code(err, code, "cannot run '%s'", program);
}

int process_input(const void *bytes, size_t size)
{
	owned_fd fd = memfd_create("paddock", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || fd_write_all(fd, bytes, size) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return -1;
	return fd_take(&fd);
}

/* Reaps the process, killing it at the deadline. False if it had to be killed. */
static bool wait_or_kill(pid_t pid, int64_t timeout_ms, int *status)
{
	int64_t deadline_ms = clock_monotonic_ms() + timeout_ms;
	owned_fd handle = pidfd_open(pid, 0);
	struct pollfd ended = { .fd = handle, .events = POLLIN };
	bool in_time = handle >= 0 &&
		       TEMP_FAILURE_RETRY(poll(&ended, 1, clock_left_ms(deadline_ms))) > 0;

	if (!in_time)
		kill(-pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
	return in_time;
}

static int read_back(int fd, struct buffer *into)
{
	return lseek(fd, 0, SEEK_SET) < 0 ? -1 : fd_read_all(fd, OUTPUT_MAX, into);
}

static int explain_failure(const char *program, int status, int stderr_fd, struct error *err)
{
	scoped(buffer) stderr_text = { 0 };

	if (WIFSIGNALED(status))
		return error_set(err, FAULT_TRANSIENT, "%s was killed by signal %d", program,
				 WTERMSIG(status));
	if (read_back(stderr_fd, &stderr_text) < 0 || stderr_text.size == 0)
		return error_set(err, FAULT_TRANSIENT, "%s exited with status %d", program,
				 WEXITSTATUS(status));
	text_trim_end(stderr_text.data);

	const char *newline = strrchr(stderr_text.data, '\n');

	return error_set(err, FAULT_TRANSIENT, "%s failed: %s", program,
			 newline ? newline + 1 : stderr_text.data);
}

int process_run(const struct process *process, const char *input, int64_t timeout_ms,
		struct buffer *output, struct error *err)
{
	return process_feed(process, input, input ? strlen(input) : 0, timeout_ms, output, err);
}

int process_feed(const struct process *process, const void *input, size_t size, int64_t timeout_ms,
		 struct buffer *output, struct error *err)
{
	const char *program = process->argv.items[0];
	owned_fd in = process_input(input, size);
	owned_fd out = process_input(NULL, 0);
	owned_fd stderr_fd = process_input(NULL, 0);
	int status = 0;
	pid_t pid = 0;

	if (in < 0 || out < 0 || stderr_fd < 0)
		return error_errno(err, "cannot run '%s'", program);
	if (process_start(process, (const int[]){ in, out, stderr_fd }, &pid, err) < 0)
		return -1;
	if (!wait_or_kill(pid, timeout_ms, &status))
		return error_set(err, FAULT_TRANSIENT, "%s did not finish in %lld ms", program,
				 (long long)timeout_ms);
	if (status != 0 && process->errors)
		read_back(stderr_fd, process->errors);
	if (status != 0)
		return explain_failure(program, status, stderr_fd, err);
	if (output && read_back(out, output) < 0)
		return error_errno(err, "cannot read the output of %s", program);
	return 0;
}

void process_exit_like(int status)
{
	sigset_t fatal;

	if (WIFEXITED(status))
		_exit(WEXITSTATUS(status));
	/* The caller has not crashed itself, so it leaves no core. */
	prctl(PR_SET_DUMPABLE, 0);
	sigemptyset(&fatal);
	sigaddset(&fatal, WTERMSIG(status));
	signal(WTERMSIG(status), SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	raise(WTERMSIG(status));
	_exit(128 + WTERMSIG(status));
}
