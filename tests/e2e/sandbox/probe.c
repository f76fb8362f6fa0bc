/*
 * usage: probe FILE
 * Writes what the sandbox around it allows, as lines of "KIND NAME ANSWER". For x86-64.
 *
 * The answers about system calls are the filter's, not the kernel's, so they hold on any kernel.
 * Each call is made in a child, under one more filter that stops all that the sandbox lets pass.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <stdlib.h>

#ifdef __x86_64__

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/*
 * Of several filters' actions the lowest wins, so these two yield to every refusal of the sandbox.
 * Without a tracer the first answers ENOSYS. The second is undefined, which by seccomp(2) kills.
 */
#define STOP_WITH_ENOSYS SECCOMP_RET_TRACE
#define STOP_WITH_SIGSYS (SECCOMP_RET_ERRNO + 0x10000)

enum {
	LAST_CALL = 600,
	LAST_FAMILY = 63,
	/* Newer kernels show these two to no filter. */
	CALL_URETPROBE = 335,
	CALL_UPROBE = 336,
	I386_GETPID = 20,
	INVALID = -1,
	/* As the second argument, this gets the child's own exit past its filter. */
	REAL_EXIT = 0x65786974,
	NO_FILTER = 255,
	PATIENCE_S = 60,
};

struct call {
	long number, first, second;
	bool i386;
};

static FILE *out;

static int error_of(struct call call)
{
	long result = call.number;

	if (call.i386) {
		__asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
		return result < 0 ? (int)-result : 0;
	}
	result = syscall(call.number, call.first, call.second, -1L, -1L, -1L, -1L);
	return result < 0 ? errno : 0;
}

static bool stop_calls(unsigned action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, REAL_EXIT, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, action),
	};
	struct sock_fprog filter = { .len = COUNT(code), .filter = code };

	/* A child that is not dumpable leaves no core. */
	return prctl(PR_SET_DUMPABLE, 0L) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
	       prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter) == 0;
}

/* The call's errno, or the negated signal that it was killed by. */
static int attempt(struct call call, unsigned action)
{
	int status = 0;
	pid_t child = fork();

	if (child == 0) {
		alarm(PATIENCE_S);
		status = stop_calls(action) ? error_of(call) : NO_FILTER;
		syscall(SYS_exit_group, (long)status, (long)REAL_EXIT);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(EXIT_FAILURE, "cannot run a child");
	if (WIFSIGNALED(status))
		return -WTERMSIG(status);
	if (WEXITSTATUS(status) == NO_FILTER)
		errx(EXIT_FAILURE, "cannot add a filter");
	return WEXITSTATUS(status);
}

static const char *verdict(struct call call)
{
	int answer = attempt(call, STOP_WITH_ENOSYS);

	if (answer == ENOSYS)
		return attempt(call, STOP_WITH_SIGSYS) == -SIGSYS ? "passes" : "ENOSYS";
	/* A kernel without 32-bit calls answers them with SIGSEGV. */
	if (answer == -SIGSYS || (call.i386 && answer == -SIGSEGV))
		return "killed";
	if (answer < 0)
		errx(EXIT_FAILURE, "call %ld ended with signal %d", call.number, -answer);
	return answer ? strerrorname_np(answer) : "feigned";
}

static const char *ask(long number, long first, long second)
{
	return verdict((struct call){ .number = number, .first = first, .second = second });
}

/* An argument that a filter may look at is an ordinary one. */
static const char *ask_plainly(long number)
{
	switch (number) {
	case SYS_socket:
	case SYS_socketpair:
		return ask(number, AF_UNIX, SOCK_DGRAM);
	case SYS_clone:
	case SYS_unshare:
	case SYS_personality:
		return ask(number, 0, INVALID);
	case SYS_sched_setscheduler:
		return ask(number, INVALID, SCHED_OTHER);
	default:
		return ask(number, INVALID, INVALID);
	}
}

static void report_filter(void)
{
	static const long personalities[] = { PER_LINUX,	 PER_LINUX32,	    UNAME26,
					      ADDR_NO_RANDOMIZE, READ_IMPLIES_EXEC, 0xffffffff };
	const struct call harmless = { .number = SYS_getpid };

	if (attempt(harmless, STOP_WITH_ENOSYS) != ENOSYS ||
	    attempt(harmless, STOP_WITH_SIGSYS) != -SIGSYS)
		errx(EXIT_FAILURE, "the probe's own filter does not stop calls");
	for (long n = 0; n <= LAST_CALL; n++)
		if (n != CALL_URETPROBE && n != CALL_UPROBE)
			fprintf(out, "call %ld %s\n", n, ask_plainly(n));
	for (long family = 0; family <= LAST_FAMILY; family++)
		fprintf(out, "socket %ld %s\n", family, ask(SYS_socket, family, SOCK_DGRAM));
	for (int bit = 0; bit < 32; bit++) {
		fprintf(out, "clone %d %s\n", bit, ask(SYS_clone, 1L << bit, INVALID));
		fprintf(out, "unshare %d %s\n", bit, ask(SYS_unshare, 1L << bit, INVALID));
		fprintf(out, "setns %d %s\n", bit, ask(SYS_setns, INVALID, 1L << bit));
	}
	for (size_t i = 0; i < COUNT(personalities); i++)
		fprintf(out, "personality 0x%lx %s\n", personalities[i],
			ask(SYS_personality, personalities[i], INVALID));
	fprintf(out, "scheduler filter %s\n", ask(SYS_sched_setscheduler, INVALID, SCHED_FIFO));
	fprintf(out, "abi i386 %s\n",
		verdict((struct call){ .number = I386_GETPID, .i386 = true }));
	fprintf(out, "abi x32 %s\n", ask(__X32_SYSCALL_BIT | SYS_getpid, INVALID, INVALID));
}

/* This call is real, since a resource limit can refuse what the filter passes. */
static void report_real_time(void)
{
	const struct sched_param lowest = { .sched_priority = 1 };
	int status = 0;
	pid_t child = fork();

	if (child == 0)
		_exit(sched_setscheduler(0, SCHED_FIFO, &lowest) != 0);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(EXIT_FAILURE, "cannot run a child");
	fprintf(out, "scheduler kernel %s\n", status == 0 ? "passes" : "refused");
}

static FILE *open_file(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	return file;
}

static void report_identity(void)
{
	static gid_t groups[NGROUPS_MAX];
	int count = getgroups(NGROUPS_MAX, groups);
	FILE *status = open_file("/proc/self/status", "r");
	char line[256], name[32], value[32];
	mode_t mask = umask(0);

	umask(mask);
	while (fgets(line, sizeof(line), status)) {
		if (sscanf(line, "%31[^:]: %31s", name, value) != 2)
			continue;
		if (strncmp(name, "Cap", 3) == 0)
			fprintf(out, "capabilities %s 0x%llx\n", name, strtoull(value, NULL, 16));
		else if (strcmp(name, "NoNewPrivs") == 0 || strcmp(name, "Seccomp") == 0)
			fprintf(out, "status %s %s\n", name, value);
	}
	fclose(status);
	fprintf(out, "umask bits 0o%o\n", mask);
	fprintf(out, "id uid %s\n", getuid() && geteuid() ? "unprivileged" : "root");
	fprintf(out, "id gid %s\n", getgid() && getegid() ? "unprivileged" : "root");
	for (int i = 0; i < count; i++)
		if (groups[i] != getegid())
			fprintf(out, "group %u member\n", groups[i]);
}

static void report_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");

	if (!directory)
		err(EXIT_FAILURE, "/proc/self/fd");
	for (const struct dirent *entry; (entry = readdir(directory));) {
		long fd = strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] != '.' && fd != dirfd(directory) && fd != fileno(out))
			fprintf(out, "descriptor %ld open\n", fd);
	}
	closedir(directory);
}

/* Leaves out a mount that another covers, or that no path leads to. */
static void report_mounts(void)
{
	FILE *table = open_file("/proc/self/mountinfo", "r");
	char target[4096], options[256];
	unsigned long long id = 0;

	while (fscanf(table, "%llu %*s %*s %*s %4095s %255s%*[^\n]", &id, target, options) == 3) {
		struct statx seen;
		/* A path with an escape cannot be looked up as it is written. */
		bool visible = strchr(target, '\\') ||
			       (statx(AT_FDCWD, target, 0, STATX_MNT_ID, &seen) == 0 &&
				seen.stx_mnt_id == id);

		if (visible)
			fprintf(out, "mount %s %.2s%s%s\n", target, options,
				strstr(options, "nosuid") ? ",nosuid" : "",
				strstr(options, "nodev") ? ",nodev" : "");
	}
	fclose(table);
}

static int report_device(const char *path, const struct stat *file, int type, struct FTW *position)
{
	if (position->level == 0 || type == FTW_NS)
		return FTW_CONTINUE;
	if (S_ISCHR(file->st_mode) || S_ISBLK(file->st_mode))
		fprintf(out, "dev %s %s-%u-%u\n", path, S_ISCHR(file->st_mode) ? "char" : "block",
			major(file->st_rdev), minor(file->st_rdev));
	else if (S_ISDIR(file->st_mode))
		fprintf(out, "dev %s directory\n", path);
	else
		fprintf(out, "dev %s %s\n", path, S_ISLNK(file->st_mode) ? "link" : "file");
	/* What these hold comes and goes. */
	if (strcmp(path, "/dev/pts") == 0 || strcmp(path, "/dev/shm") == 0 ||
	    strcmp(path, "/dev/mqueue") == 0 || strcmp(path, "/dev/hugepages") == 0)
		return FTW_SKIP_SUBTREE;
	return FTW_CONTINUE;
}

static bool is_hosts_root(void)
{
	FILE *map = open_file("/proc/self/uid_map", "r");
	unsigned inside = 0, outside = 0;
	bool root = false;

	while (fscanf(map, "%u %u %*u", &inside, &outside) == 2)
		root |= outside == 0 && (inside == getuid() || inside == geteuid());
	fclose(map);
	return root;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(EXIT_FAILURE, "usage: probe FILE");
	if (is_hosts_root())
		errx(EXIT_FAILURE, "will not run as the host's root");
	out = open_file(argv[1], "w");
	report_descriptors();
	report_identity();
	report_mounts();
	if (nftw("/dev", report_device, 8, FTW_PHYS | FTW_ACTIONRETVAL) != 0)
		err(EXIT_FAILURE, "/dev");
	report_real_time();
	report_filter();
	return fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#else

int main(void)
{
	errx(EXIT_FAILURE, "only for x86-64");
}

#endif
