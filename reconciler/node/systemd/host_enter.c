/* Moving into the manager's namespaces. Only a new process can change its PID namespace. */
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "node/systemd/host_private.h"

static const int relayed[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH };

static _Noreturn void end_like(int status)
{
	sigset_t fatal;

	if (WIFEXITED(status))
		_exit(WEXITSTATUS(status));
	prctl(PR_SET_DUMPABLE, 0);
	sigemptyset(&fatal);
	sigaddset(&fatal, WTERMSIG(status));
	signal(WTERMSIG(status), SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	raise(WTERMSIG(status));
	_exit(128 + WTERMSIG(status));
}

static _Noreturn void stand_in_for(pid_t child, const sigset_t *awaited)
{
	for (;;) {
		siginfo_t info;
		int status = 0, number = sigwaitinfo(awaited, &info);

		if (number == SIGCHLD) {
			pid_t ended = waitpid(child, &status, WNOHANG);

			if (ended < 0)
				_exit(EXIT_FAILURE);
			if (ended > 0)
				end_like(status);
		} else if (number > 0 && (info.si_code != SI_KERNEL || number == SIGHUP)) {
			/* A terminal signals the child by itself, except when it hangs up. */
			kill(child, number);
		}
	}
}

/* Returns in the child alone. */
static int fork_inside(const struct host *host, struct error *err)
{
	owned_fd original = pidfd_open(getpid(), 0);
	sigset_t awaited, before;

	if (original < 0 || host_join_namespace(host, "pid") < 0)
		return error_errno(err, "cannot enter the host's PID namespace");
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(relayed); i++)
		sigaddset(&awaited, relayed[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, &before);

	pid_t child = fork();

	if (child > 0)
		stand_in_for(child, &awaited);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (child < 0)
		return error_errno(err, "cannot fork into the host");

	/* From in here the parent has no pid, so only its handle tells if it is already gone. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
	    poll(&(struct pollfd){ .fd = original, .events = POLLIN }, 1, 0) > 0)
		_exit(EXIT_FAILURE);
	return 0;
}

int host_enter(struct host *host, struct error *err)
{
	bool same_pids = host_shares_namespace(host, "pid");

	if (same_pids && host_shares_namespace(host, "mnt"))
		return host->bus ? 0 : host_open_bus(host, err);
	/* sd-bus refuses to use a connection after a fork. */
	host->bus = sd_bus_close_unref(host->bus);
	if (!same_pids && fork_inside(host, err) < 0)
		return -1;
	if (host_join_namespace(host, "mnt") < 0)
		return error_errno(err, "cannot enter the host's mount namespace");
	if (host_locate(host, err) < 0)
		return -1;
	return host_open_bus(host, err);
}

int host_connect_inside(const char *data_dir, struct host **out, struct error *err)
{
	owned(host) host = NULL;

	if (host_find(data_dir, &host, err) < 0 || host_enter(host, err) < 0)
		return -1;
	*out = take(host);
	return 0;
}
