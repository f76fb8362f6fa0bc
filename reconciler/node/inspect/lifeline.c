#include "node/inspect/lifeline.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

int lifeline_fork(struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");

	owned_fd lifeline = ends[0];
	owned_fd write_end = ends[1];
	pid_t forked = fork();

	if (forked < 0)
		return error_errno(err, "cannot fork");
	if (forked > 0) {
		TEMP_FAILURE_RETRY(waitpid(forked, NULL, 0));
		_exit(EXIT_SUCCESS);
	}
	setsid();
	signal(SIGTERM, SIG_IGN);
	return fd_take(&lifeline);
}

void lifeline_rejoin(int lifeline)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (poll(&(struct pollfd){ lifeline, POLLIN }, 1, 0) > 0)
		_exit(EXIT_FAILURE);
}
