#include "helpers/launch/output.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum { CHUNK_BYTES = 16 << 10, STACK_BYTES = 128 << 10, JOURNAL_WAIT_MS = 2000 };

struct relay {
	int pipe[2];
	struct log_cap_options options;
};

/* Returns false at the end of the command's output. */
static bool relay_once(int input, struct log_cap *cap)
{
	scoped(buffer) passed = { 0 };
	char chunk[CHUNK_BYTES];
	bool ended = false;

	if (poll(&(struct pollfd){ input, POLLIN }, 1, log_cap_wait_ms(cap)) > 0) {
		ssize_t got = read(input, chunk, sizeof(chunk));

		ended = got <= 0;
		if (!ended)
			log_cap_add(cap, chunk, (size_t)got, &passed);
	}
	if (ended)
		log_cap_finish(cap, &passed);
	else if (log_cap_wait_ms(cap) == 0)
		log_cap_flush(cap, &passed);
	/* It reads on even if the journal has gone, or the command would die of SIGPIPE. */
	fd_write_all(STDOUT_FILENO, passed.data, passed.size);
	return !ended;
}

/*
 * The journal dates a line when it reads it, and a unit has not ended until its relay has. So
 * this wait keeps the lines of one start from being dated among those of the next.
 */
static void await_journal(void)
{
	int64_t deadline_ms = clock_monotonic_ms() + JOURNAL_WAIT_MS;
	int unread = 0;

	while (ioctl(STDOUT_FILENO, SIOCOUTQ, &unread) == 0 && unread > 0 &&
	       clock_left_ms(deadline_ms) > 0)
		clock_sleep_ms(1);
}

static int run_relay(void *context)
{
	const struct relay *relay = context;
	scoped(log_cap) cap = { 0 };

	close(relay->pipe[1]);
	prctl(PR_SET_NAME, "paddock-log", 0, 0, 0);
	log_cap_init(&cap, relay->options);
	while (relay_once(relay->pipe[0], &cap))
		continue;
	await_journal();
	return 0;
}

static bool is_journal(int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return false;

	owned(char) identity = text_format("%llu:%llu", (unsigned long long)status.st_dev,
					   (unsigned long long)status.st_ino);

	return text_equal(getenv("JOURNAL_STREAM"), identity);
}

/*
 * Starts the relay as a sibling of this process, so that a command which waits for all of its
 * subprocesses does not wait for the relay.
 */
static int start_relay(struct relay *relay)
{
	owned(char) stack = xalloc(STACK_BYTES);
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	int pid = clone(run_relay, stack + STACK_BYTES, CLONE_PARENT | SIGCHLD, relay);

	sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}

int output_redirect(struct log_cap_options options, struct error *err)
{
	struct relay relay = { .options = options };

	if (!is_journal(STDOUT_FILENO))
		return 0;
	/* The stack's processes have the relay's user, and must not reach the socket through it. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || pipe2(relay.pipe, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe for the output");
	if (start_relay(&relay) < 0)
		return errno == EAGAIN ?
			       error_set(
				       err, FAULT_TRANSIENT,
				       "cannot start the log relay: the cap on tasks is reached") :
			       error_errno(err, "cannot start the log relay");
	close(relay.pipe[0]);
	if (dup2(relay.pipe[1], STDOUT_FILENO) < 0 || dup2(relay.pipe[1], STDERR_FILENO) < 0)
		return error_errno(err, "cannot redirect the output");
	return 0;
}
