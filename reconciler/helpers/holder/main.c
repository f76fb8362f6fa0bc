/*
 * paddock-holder PID_FILE SKELETON [USER]: makes the namespaces of a sandbox, and stays in them as
 * process 1. systemd has given it a network namespace already. The directory SKELETON becomes the
 * root. With USER, it also keeps the user namespace in which that user is root.
 *
 * The program returns once the sandbox is ready. The process that stays has no privilege, reads no
 * input, and ends only by SIGKILL from outside. The kernel then kills all else in the sandbox.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "base/capabilities.h"
#include "base/file.h"
#include "base/launch.h"
#include "base/random.h"
#include "base/text.h"
#include "base/user_ids.h"
#include "base/user_namespace.h"
#include "helpers/holder/file_system.h"
#include "helpers/holder/network.h"

enum { AT_PID_FILE = 1, AT_SKELETON, AT_USER };
enum { PIDS_EVERYWHERE = 30000 };

/*
 * Leaves the user namespace at LAUNCH_USERS_FD, or /dev/null if there is to be none. Most stacks
 * never use it, so they also run on a machine that cannot make one.
 */
static int keep_user_namespace(uid_t user, struct error *err)
{
	owned(char) map = text_format("0 %u 1\n1 %u %u\n", user, subordinate_range_of(user) + 1,
				      SUBORDINATE_IDS - 1);
	scoped(error) ignored = { 0 };
	int kept = user ? user_namespace_make(user, map, &ignored) : -1;

	if (kept < 0)
		kept = open("/dev/null", O_RDONLY);
	if (kept < 0 || dup2(kept, LAUNCH_USERS_FD) < 0)
		return error_errno(err, "cannot keep the user namespace");
	return 0;
}

/*
 * Starts the pids at a random number. Otherwise each new sandbox would hand out the same few, and
 * the pid file of a server that was killed would often name a live process.
 */
static void randomize_pids(void)
{
	owned(char) last = text_format("%u", 1 + random_below(PIDS_EVERYWHERE));
	scoped(error) ignored = { 0 };

	file_write_in_place("/proc/sys/kernel/ns_last_pid", last, &ignored);
}

/* Runs as process 1. It writes one byte to `ready`, and returns only on failure. */
static int hold(const char *skeleton, int ready, struct error *err)
{
	if (file_system_make(skeleton, err) < 0 || network_open_low_ports(err) < 0)
		return -1;
	randomize_pids();
	/* With this, the kernel reaps the orphans that process 1 inherits. */
	signal(SIGCHLD, SIG_IGN);
	if (capabilities_drop(USER_HOLDER, 0) < 0 || write(ready, "", 1) < 0)
		return error_errno(err, "cannot give up root");
	close_range(0, LAUNCH_USERS_FD - 1, 0);
	close_range(LAUNCH_USERS_FD + 1, ~0U, 0);
	for (;;)
		pause();
}

static int start(const char *pid_file, const char *skeleton, uid_t user, struct error *err)
{
	int ready[2];
	char byte;

	/* The user namespace is made first, by a subprocess that must not become process 1. */
	if (keep_user_namespace(user, err) < 0 || network_set_up(err) < 0)
		return -1;
	if (pipe(ready) < 0 || unshare(CLONE_NEWPID) < 0)
		return error_errno(err, "cannot make a PID namespace");

	pid_t holder = fork();

	if (holder < 0)
		return error_errno(err, "cannot start its first process");
	if (holder == 0 && unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS) < 0)
		return error_errno(err, "cannot make its namespaces");
	if (holder == 0)
		return hold(skeleton, ready[1], err);
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		return error_set(err, FAULT_TRANSIENT, "its first process has ended");

	owned(char) pid = text_format("%d\n", holder);

	return file_replace_text(pid_file, pid, (struct file_options){ 0 }, err);
}

int main(int argc, char **argv)
{
	scoped(error) err = { 0 };
	uint64_t user = 0;

	if (argc != AT_USER &&
	    (argc != AT_USER + 1 || !text_to_number(argv[AT_USER], INT32_MAX, &user))) {
		fputs("usage: paddock-holder PID_FILE SKELETON [USER]\n", stderr);
		return EXIT_USAGE;
	}
	if (start(argv[AT_PID_FILE], argv[AT_SKELETON], (uid_t)user, &err) == 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", err.text);
	return EXIT_FAILURE;
}
