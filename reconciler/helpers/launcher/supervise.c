#include "helpers/launcher/supervise.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "helpers/launcher/command.h"
#include "helpers/launcher/output.h"

enum { MANAGER_PID = 1 };

int supervise_connect_to_manager(void)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	owned_fd manager = path ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;

	if (manager < 0)
		return -1;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	return connect(manager, &address, sizeof(address)) < 0 ? -1 : fd_take(&manager);
}

static void report_start(int manager, pid_t command)
{
	owned(char) text = text_format("READY=1\nSTATUS=" LAUNCH_STATUS "%d", command);

	if (manager >= 0)
		fd_write_all(manager, text, strlen(text));
}

/*
 * systemd stops a unit by sending SIGTERM to each of its processes, and many servers take a second
 * one as an order to skip their clean-up. SIGCHLD and SIGPIPE are about the launcher itself.
 */
static bool is_for_command(const struct signalfd_siginfo *signal)
{
	if (signal->ssi_signo == SIGTERM)
		return signal->ssi_pid != MANAGER_PID;
	return signal->ssi_signo != SIGCHLD && signal->ssi_signo != SIGPIPE;
}

/* Returns the command's status, as waitpid() gives it. */
static int await_end(pid_t command, int signals, struct output *output)
{
	for (int status = 0;;) {
		struct pollfd awaited[] = { { signals, POLLIN }, { output->pipe, POLLIN } };
		struct signalfd_siginfo signal;

		poll(awaited, ARRAY_SIZE(awaited), log_cap_wait_ms(&output->cap));
		output_relay(output, awaited[1].revents != 0);
		if (!awaited[0].revents || read(signals, &signal, sizeof(signal)) < 0)
			continue;
		if (is_for_command(&signal))
			kill(command, (int)signal.ssi_signo);
		else if (waitpid(command, &status, WNOHANG) == command)
			return status;
	}
}

int supervise(const struct launch *launch, struct log_cap_options log, int *manager,
	      struct error *err)
{
	scoped(output) output = { .pipe = -1 };
	owned_fd writer = -1;
	sigset_t all, early;

	sigfillset(&all);

	owned_fd signals = signalfd(-1, &all, SFD_CLOEXEC);

	if (signals < 0 || output_open(&output, log, &writer) < 0)
		return error_errno(err, "cannot prepare to run the command");
	sigprocmask(SIG_BLOCK, &all, NULL);

	pid_t command = command_start(launch, writer, err);

	if (command < 0)
		return -1;
	/* systemd may have sent this before there was a command to get it too. */
	if (sigpending(&early) == 0 && sigismember(&early, SIGTERM))
		kill(command, SIGTERM);
	fd_close(&writer);
	report_start(*manager, command);
	fd_close(manager);

	int status = await_end(command, signals, &output);

	output_finish(&output);
	process_exit_like(status);
}
