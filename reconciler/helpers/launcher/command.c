#include "helpers/launcher/command.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { FIRST_SOCKET = STDERR_FILENO + 1, SOCKETS_MAX = 16 };

/* LAUNCH_START_FD while it is open, or -1. */
static int start_pipe = -1;

/* See sd_listen_fds(3). */
static unsigned count_sockets(void)
{
	const char *text = getenv("LISTEN_FDS");
	uint64_t count = 0;

	return text && text_to_number(text, SOCKETS_MAX, &count) ? (unsigned)count : 0;
}

int command_close_descriptors(struct error *err)
{
	if (getenv(LAUNCH_START_VARIABLE) && fcntl(LAUNCH_START_FD, F_SETFD, FD_CLOEXEC) == 0)
		start_pipe = LAUNCH_START_FD;

	unsigned first = start_pipe < 0 ? FIRST_SOCKET + count_sockets() : LAUNCH_START_FD + 1;

	if (close_range(first, ~0U, 0) < 0)
		return error_errno(err, "cannot close descriptors");
	return 0;
}

/* In its own session, the command cannot reach the launcher by signalling its process group. */
static int detach(int output, struct error *err)
{
	sigset_t none;

	if (output >= 0 && (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0))
		return error_errno(err, "cannot redirect the output");
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || setsid() < 0 ||
	    (isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0))
		return error_errno(err, "cannot start a session");
	sigemptyset(&none);
	return sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns only on failure, with the exit status. */
static int execute(const struct launch *launch, struct error *err)
{
	const char *program = launch->argv.items[0];
	scoped(strings) env = { 0 };

	strings_extend(&env, &launch->env);
	if (count_sockets() > 0) {
		strings_addf(&env, "LISTEN_FDS=%u", count_sockets());
		strings_addf(&env, "LISTEN_PID=%d", getpid());
	}
	/* execvp() searches the PATH of the present environment. */
	environ = env.items;
	execvp(program, launch->argv.items);

	int code = errno;

	environ = NULL;
	if (code != ENOENT) {
		error_fill_code(err, code, "cannot run '%s'", program);
		return LAUNCH_EXIT_CANNOT_RUN;
	}
	error_fill(err, FAULT_MISSING, "cannot run '%s': %s", program,
		   file_exists(program) ? "its interpreter is not found" : "command not found");
	return LAUNCH_EXIT_NOT_FOUND;
}

pid_t command_start(const struct launch *launch, int output, struct error *err)
{
	pid_t command = fork();

	if (command < 0 && errno == EAGAIN)
		return error_set(err, FAULT_TRANSIENT,
				 "cannot start the command: the cap on tasks is reached");
	if (command < 0)
		return error_errno(err, "cannot start the command");
	if (command > 0) {
		fd_close(&start_pipe);
		return command;
	}

	int status = detach(output, err) < 0 ? LAUNCH_EXIT_REFUSED : execute(launch, err);

	command_complain(err);
	_exit(status);
}

int command_exit_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void command_complain(const struct error *err)
{
	owned(char) line = text_one_line(err->text);

	fprintf(stderr, "paddock: %s\n", line);
	if (start_pipe >= 0)
		dprintf(start_pipe, "%s", line);
}
