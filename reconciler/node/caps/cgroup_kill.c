#include "node/caps/cgroup_kill.h"

#include <assert.h>
#include <dirent.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum { REMOVE_TIMEOUT_MS = 10000, REMOVE_PAUSE_MS = 2, PROCESS_LIST_MAX = 1 << 26 };

/* The pidfd is opened before the process is checked, so that a reused pid is never signalled. */
static void signal_if_in_group(pid_t pid, const char *group_name, int signal)
{
	owned_fd process = pidfd_open(pid, 0);
	owned(char) path = text_format("/proc/%d/cgroup", pid);
	owned(char) groups = file_read_text(path);

	/* An empty name would match every process of the machine. */
	assert(*group_name);
	if (process >= 0 && groups && strstr(groups, group_name))
		pidfd_send_signal(process, signal, NULL, 0);
}

/* `group_name` is the name of the directory, or of one above it. */
static void signal_processes(const char *directory, const char *group_name, int signal,
			     pid_t except)
{
	owned(char) path = text_format("%s/cgroup.procs", directory);
	scoped(error) ignored = { 0 };
	scoped(buffer) listed = { 0 };
	scoped(strings) pids = { 0 };
	uint64_t pid = 0;

	file_read(path, PROCESS_LIST_MAX, &listed, &ignored);
	strings_split(&pids, buffer_text(&listed), "\n");
	list_each (text, &pids)
		if (text_to_number(*text, INT32_MAX, &pid) && pid != 0 && (pid_t)pid != except)
			signal_if_in_group((pid_t)pid, group_name, signal);
}

void cgroup_signal(const char *directory, int signal, pid_t except)
{
	signal_processes(directory, path_name(directory), signal, except);
}

static void try_setting(const char *directory, const char *name, const char *text)
{
	owned(char) path = text_format("%s/%s", directory, name);
	scoped(error) ignored = { 0 };

	file_write_in_place(path, text, &ignored);
}

/* Makes one attempt to empty and remove a group and those below it. True once it is gone. */
static bool clear_group(const char *directory, const char *group_name)
{
	if (rmdir(directory) == 0 || errno == ENOENT)
		return true;
	/* Where the kernel has this, no process can escape by forking. */
	try_setting(directory, "cgroup.kill", "1");
	signal_processes(directory, group_name, SIGKILL, 0);
	/* Under version 1, a frozen process does not die until it is thawed. */
	try_setting(directory, "freezer.state", "THAWED");

	DIR *listing = opendir(directory);

	if (!listing)
		return false;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (entry->d_type != DT_DIR || text_equal(entry->d_name, ".") ||
		    text_equal(entry->d_name, ".."))
			continue;

		owned(char) below = text_format("%s/%s", directory, entry->d_name);

		clear_group(below, group_name);
	}
	closedir(listing);
	return rmdir(directory) == 0;
}

int cgroups_remove(const struct strings *directories, struct error *err)
{
	int64_t deadline_ms = clock_monotonic_ms() + REMOVE_TIMEOUT_MS;

	for (;;) {
		const char *left = NULL;

		list_each (directory, directories)
			if (!clear_group(*directory, path_name(*directory)))
				left = *directory;
		if (!left)
			return 0;
		if (clock_left_ms(deadline_ms) == 0)
			return error_set(err, FAULT_TRANSIENT,
					 "cannot empty and remove the control group '%s'", left);
		clock_sleep_ms(REMOVE_PAUSE_MS);
	}
}
