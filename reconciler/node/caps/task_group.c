#include "node/caps/task_group.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "node/caps/cgroup_kill.h"
#include "node/caps/freezer.h"

/* Where version 2 is mounted beside version 1, without controllers. */
#define HYBRID "unified"

/* Adds the directories at which hierarchies are mounted. True if that is version 2 alone. */
static bool list_hierarchies(const struct host *host, struct strings *tops)
{
	owned(char) top = host_path(host, CGROUP_ROOT);
	owned(char) v2_file = text_format("%s/cgroup.controllers", top);
	scoped(error) ignored = { 0 };
	scoped(strings) names = { 0 };

	if (file_exists(v2_file)) {
		strings_add(tops, top);
		return true;
	}
	/* systemd's own hierarchy comes first, since it has every unit. */
	strings_addf(tops, "%s/systemd", top);
	directory_list(top, &names, &ignored);
	list_each (name, &names)
		if (!text_equal(*name, "systemd"))
			strings_addf(tops, "%s/%s", top, *name);
	return false;
}

static int write_setting(const char *directory, const char *name, const char *text)
{
	owned(char) path = text_format("%s/%s", directory, name);
	owned_fd file = open(path, O_WRONLY | O_CLOEXEC);

	return file < 0 ? -1 : fd_write_all(file, text, strlen(text));
}

static void list_processes(const char *directory, struct strings *pids)
{
	owned(char) path = text_format("%s/cgroup.procs", directory);
	owned(char) text = file_read_text(path);

	strings_split(pids, text ? text : "", "\n");
}

/*
 * Under version 2, a group can pass controllers on only if it has no process of its own. So the
 * first task moves the holder one level down. If that fails, the caps hold anyway, and tasks only
 * lack counters of their own.
 */
static void pass_controllers_on(const char *directory)
{
	owned(char) enabled_file = text_format("%s/cgroup.subtree_control", directory);
	owned(char) enabled = file_read_text(enabled_file);
	owned(char) below = text_format("%s/holder", directory);
	scoped(strings) pids = { 0 };
	scoped(strings) left = { 0 };

	if (!text_equal(enabled, ""))
		return;
	mkdir(below, 0755);
	list_processes(directory, &pids);
	list_each (pid, &pids)
		write_setting(below, "cgroup.procs", *pid);
	/* With a process left, "+pids" would succeed, and no task could join a group below. */
	list_processes(directory, &left);
	if (left.count > 0)
		return;
	write_setting(directory, "cgroup.subtree_control", "+memory");
	write_setting(directory, "cgroup.subtree_control", "+pids");
	write_setting(directory, "cgroup.subtree_control", "+cpu");
}

/* Under version 1, systemd leaves a unit in the nearest group above that the hierarchy has. */
static char *nearest_directory(const char *top, const char *group)
{
	char *directory = text_format("%s%s", top, group);

	while (!file_exists(directory) && !text_equal(directory, top))
		text_move(&directory, path_parent(directory));
	return directory;
}

/*
 * Under version 1, systemd removes a controller's groups once no unit near them has a limit of that
 * kind, as when a sibling is destroyed. That can happen while a task starts.
 */
static bool is_removed(int code)
{
	return code == ENOENT || code == ENODEV;
}

int task_group_make(struct task_group *task, const struct host *host, const char *stack,
		    const char *holder, const char *name, struct error *err)
{
	scoped(strings) tops = { 0 };
	bool only_v2 = list_hierarchies(host, &tops);
	owned(char) freezer = freezer_v1_group(host, stack);

	task->freezer = host_path(host, freezer);
	task->group = text_format("%s/%s", holder, name);
	list_each (top, &tops) {
		owned(char) directory = nearest_directory(*top, holder);
		bool is_v2 = only_v2 || text_equal(path_name(*top), HYBRID);

		if (text_ends_with(directory, holder)) {
			if (only_v2)
				pass_controllers_on(directory);
			text_move(&directory, text_format("%s/%s", directory, name));
			/* A hierarchy with two controllers is listed under each name. */
			if (mkdir(directory, 0755) < 0 && errno != EEXIST &&
			    (top == tops.items || !is_removed(errno)))
				return error_errno(err, "cannot make a control group");
			strings_add(&task->made, directory);
		} else if (top == tops.items) {
			return error_set(err, FAULT_MISSING, "its sandbox has no control group");
		}
		if (is_v2)
			task->unified = take(directory);
		else
			strings_add(&task->joined, directory);
	}
	return 0;
}

static pid_t fork_into(const char *directory)
{
	owned_fd group = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct clone_args arguments = { .flags = CLONE_INTO_CGROUP,
					.exit_signal = SIGCHLD,
					.cgroup = (uint64_t)group };

	return group < 0 ? -1 : (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));
}

/* `tasks` moves one thread, which is far quicker than `cgroup.procs`. */
static int join(const char *directory, bool or_nearest)
{
	owned(char) nearest = text_copy(directory);

	while (write_setting(nearest, "tasks", "0") < 0) {
		if (!or_nearest || !is_removed(errno) || text_equal(nearest, "/"))
			return -1;
		text_move(&nearest, path_parent(nearest));
	}
	return 0;
}

pid_t task_group_fork(const struct task_group *task, bool *forked)
{
	pid_t child = task->unified ? fork_into(task->unified) : fork();

	*forked = child == 0;
	/* The first is in systemd's own hierarchy, and is removed only if the sandbox has ended. */
	list_each (directory, &task->joined)
		if (*forked && join(*directory, directory != task->joined.items) < 0)
			return -1;
	/* This comes last: a pause that begins after it finds the process in the task's group. */
	if (*forked)
		write_setting(task->freezer, "tasks", "0");
	return child;
}

void task_group_signal(const struct task_group *task, int signal, pid_t except)
{
	cgroup_signal(task->made.items[0], signal, except);
}

size_t task_group_count(const struct task_group *task)
{
	scoped(strings) pids = { 0 };

	list_processes(task->made.items[0], &pids);
	return pids.count;
}

void task_group_release(struct task_group *task)
{
	scoped(error) ignored = { 0 };

	/* An error is ignored, since whatever is left ends with the holder. */
	cgroups_remove(&task->made, &ignored);
	free(task->group);
	free(task->unified);
	free(task->freezer);
	strings_release(&task->joined);
	strings_release(&task->made);
	*task = (struct task_group){ 0 };
}

int task_groups_list(const struct host *host, const char *holder, const char *text,
		     struct strings *names, struct error *err)
{
	scoped(strings) tops = { 0 };

	list_hierarchies(host, &tops);

	owned(char) listed = text_format("%s%s", tops.items[0], holder);

	return directory_search(listed, text, names, err);
}

int task_groups_remove(const struct host *host, const char *holder, const struct strings *names,
		       struct error *err)
{
	scoped(strings) tops = { 0 };
	scoped(strings) directories = { 0 };

	list_hierarchies(host, &tops);
	list_each (name, names)
		list_each (top, &tops)
			strings_addf(&directories, "%s%s/%s", *top, holder, *name);
	return cgroups_remove(&directories, err);
}
