#include "helpers/launcher/running.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "helpers/launcher/command.h"

enum { MANAGER_PID = 1, STOP_MARGIN_S = 10 };

void running_report(const struct running *running, const char *remark)
{
	if (running->manager >= 0)
		dprintf(running->manager, "READY=1\nSTATUS=" LAUNCH_STATUS "%d%s", running->command,
			remark);
}

int running_start(struct running *running, struct log_cap_options log, struct error *err)
{
	owned_fd writer = -1;
	sigset_t all, early;

	sigfillset(&all);
	running->signals = signalfd(-1, &all, SFD_CLOEXEC);
	if (running->signals < 0 || output_open(&running->output, log, &writer) < 0)
		return error_errno(err, "cannot prepare to run the command");
	sigprocmask(SIG_BLOCK, &all, NULL);
	running->command = command_start(running->launch, writer, err);
	if (running->command < 0)
		return -1;
	/* systemd may have sent this before there was a command to get it too. */
	if (!unit_is_supervised(running->unit) && sigpending(&early) == 0 &&
	    sigismember(&early, SIGTERM))
		kill(running->command, SIGTERM);
	running_report(running, "");
	return 0;
}

void running_report_stop(const struct running *running)
{
	long long limit_s = 2 * running->unit->settings.stop_timeout_s + STOP_MARGIN_S;

	/* The second message must come once systemd's own limit for the stop has begun. */
	dprintf(running->manager, "STOPPING=1");
	dprintf(running->manager, "EXTEND_TIMEOUT_USEC=%lld000000", limit_s);
}

/*
 * In a supervised unit only the launcher gets this signal. In any other every process does, and
 * many servers would take a second one as an order to skip their clean-up.
 */
static void on_stop_request(struct running *running)
{
	if (!unit_is_supervised(running->unit))
		return;
	running->asked_to_stop = true;
	running_report_stop(running);
}

/* SIGCHLD and SIGPIPE are about the launcher itself. */
static void on_signal(struct running *running, const struct signalfd_siginfo *signal)
{
	if (signal->ssi_signo == SIGTERM && signal->ssi_pid == MANAGER_PID)
		on_stop_request(running);
	else if (running->ended)
		return;
	else if (signal->ssi_signo == SIGCHLD)
		running->ended = waitpid(running->command, &running->status, WNOHANG) > 0;
	else if (signal->ssi_signo != SIGPIPE)
		kill(running->command, (int)signal->ssi_signo);
}

void running_wait(struct running *running, int timeout_ms)
{
	struct pollfd awaited[] = { { running->signals, POLLIN },
				    { running->output.pipe, POLLIN } };
	int log_ms = log_cap_wait_ms(&running->output.cap);
	struct signalfd_siginfo signal;

	poll(awaited, ARRAY_SIZE(awaited),
	     log_ms < 0 || timeout_ms < 0 ? MAX(log_ms, timeout_ms) : MIN(log_ms, timeout_ms));
	output_relay(&running->output, awaited[1].revents != 0);
	if (awaited[0].revents && read(running->signals, &signal, sizeof(signal)) > 0)
		on_signal(running, &signal);
}

void running_log(struct running *running, const char *format, ...)
{
	owned(char) text = TEXT_FROM_ARGUMENTS(format);
	owned(char) line = text_one_line(text);

	output_add_note(&running->output, line);
}

void running_release(struct running *running)
{
	fd_close(&running->signals);
	output_release(&running->output);
}
