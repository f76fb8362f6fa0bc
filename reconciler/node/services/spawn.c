#include "node/services/spawn.h"

#include <fcntl.h>
#include <linux/keyctl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <syslog.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

#define LAUNCHER HOST_HELPER_DIRECTORY "/paddock-launcher"

enum { STREAMS = 3, LIMIT_NAME_WIDTH = 26 };

static rlim_t limit_from(const char *word)
{
	uint64_t number = 0;

	return text_to_number(word, UINT64_MAX, &number) ? number : RLIM_INFINITY;
}

/*
 * prlimit() would need a capability that containers lack. The file has a heading, and then a row
 * for each resource in the order of their numbers: a name of fixed width, the soft limit and the
 * hard one.
 */
static void copy_limits(pid_t from)
{
	owned(char) path = text_format("/proc/%d/limits", from);
	owned(char) text = file_read_text(path);
	scoped(strings) rows = { 0 };

	strings_split(&rows, text ? text : "", "\n");
	for (size_t i = 1; i < rows.count && strlen(rows.items[i]) > LIMIT_NAME_WIDTH; i++) {
		scoped(strings) words = { 0 };

		strings_split(&words, rows.items[i] + LIMIT_NAME_WIDTH, " ");
		if (words.count >= 2)
			setrlimit((int)i - 1, &(struct rlimit){ limit_from(words.items[0]),
								limit_from(words.items[1]) });
	}
}

/*
 * Errors are ignored, since each of these is as it should be for nearly every caller, and a
 * container may forbid changing it.
 */
static void reset_attributes(const struct spawn *spawn)
{
	owned(char) score = text_format("%d", spawn->oom_score);
	scoped(error) ignored = { 0 };
	cpu_set_t processors;
	sigset_t none;

	copy_limits(spawn->holder);
	if (sched_getaffinity(spawn->holder, sizeof(processors), &processors) == 0)
		sched_setaffinity(0, sizeof(processors), &processors);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	setpriority(PRIO_PROCESS, 0, 0);
	personality(PER_LINUX);
	/* With the caller's session keyring, the kernel would use root's keys for the command. */
	syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
	file_write_in_place("/proc/self/oom_score_adj", score, &ignored);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* The journal takes a stream to be of the unit whose process has opened it. */
static int connect_streams(const struct spawn *spawn, struct error *err)
{
	int log = spawn->stdio ? 0 : sd_journal_stream_fd(spawn->identifier, LOG_INFO, false);
	const int to_journal[] = { open("/dev/null", O_RDONLY | O_CLOEXEC), log, log };

	if (log < 0)
		return error_code(err, -log, "cannot connect to the journal");
	for (int stream = 0; stream < STREAMS; stream++)
		if (dup2((spawn->stdio ? spawn->stdio : to_journal)[stream], stream) < 0)
			return error_errno(err, "cannot pass the streams on");
	return 0;
}

static int pass_start_pipe(int start_pipe, struct error *err)
{
	/* dup2() leaves the flags alone if the descriptor is in its place already. */
	if (dup2(start_pipe, LAUNCH_START_FD) < 0 || fcntl(LAUNCH_START_FD, F_SETFD, 0) < 0)
		return error_errno(err, "cannot pass a pipe on");
	return 0;
}

/* Runs in the new process, and returns only on failure. The launcher closes other descriptors. */
static int execute(const struct host *host, const struct spawn *spawn, int file, struct error *err)
{
	const int inherited = fcntl(file, F_DUPFD, LAUNCH_START_FD + 1);
	owned(char) path = text_format("/proc/self/fd/%d", inherited);
	char *env[] = { spawn->start_pipe ? LAUNCH_START_VARIABLE "=1" : NULL, NULL };

	if (inherited < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || setsid() < 0 ||
	    host_join_mounts(host) < 0)
		return error_errno(err, "cannot enter the host");
	if (connect_streams(spawn, err) < 0 ||
	    (spawn->start_pipe && pass_start_pipe(spawn->start_pipe, err) < 0))
		return -1;
	reset_attributes(spawn);
	execve(LAUNCHER, (char *[]){ LAUNCHER, path, NULL }, env);
	return error_errno(err, "cannot run '" LAUNCHER "'");
}

/* The error goes where the launcher's own would, or to the caller's log if it cannot. */
static _Noreturn void fail(const struct spawn *spawn, const struct error *err)
{
	dprintf(spawn->stdio ? spawn->stdio[STDERR_FILENO] : STDERR_FILENO, "paddock: %s\n",
		err->text);
	_exit(LAUNCH_EXIT_REFUSED);
}

pid_t spawn_launcher(const struct host *host, const struct spawn *spawn, struct error *err)
{
	scoped(buffer) bytes = { 0 };
	bool forked = false;

	launch_encode(spawn->launch, &bytes);

	owned_fd file = process_input(bytes.data, bytes.size);
	owned_fd own_pids = file < 0 || fchmod(file, 0600) < 0 ? -1 : host_fork_inside_begin(host);

	if (own_pids < 0)
		return error_errno(err, "cannot prepare the command");

	pid_t launcher = task_group_fork(spawn->group, &forked);

	if (launcher < 0 && errno == EAGAIN)
		error_fill(err, FAULT_TRANSIENT,
			   "cannot start the command: the cap on tasks is reached");
	else if (launcher < 0)
		error_fill_code(err, errno, "cannot start the command in its control group");
	if (launcher == 0)
		execute(host, spawn, file, err);
	if (forked)
		fail(spawn, err);
	host_fork_inside_end(own_pids);
	return launcher;
}
