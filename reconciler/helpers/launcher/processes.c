#include "helpers/launcher/processes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/pidfd.h>

#include "base/file.h"
#include "base/text.h"

#define SHELL_ARGUMENTS "/bin/sh\0-c"

enum { FILE_MAX = 4 << 20 };

/* A process of the unit. Its pids are those of the sandbox. */
struct member {
	char *pid;
	uint64_t parent; /* 0 for the launcher, which has no pid there */
};

struct members {
	struct member *items;
	size_t count;
};

static void members_release(struct members *members)
{
	list_each (member, members)
		free(member->pid);
	free(members->items);
}

/* A process that has ended gives empty text. */
static const char *read_about(const char *pid, const char *name, struct buffer *text)
{
	owned(char) path = text_format("/proc/%s/%s", pid, name);
	scoped(error) ignored = { 0 };

	return file_read(path, FILE_MAX, text, &ignored) < 0 ? "" : buffer_text(text);
}

/* The launcher's cgroup namespace has the unit's control group as its root. */
static bool is_in_unit(const char *pid)
{
	scoped(buffer) text = { 0 };
	owned(char) lines = text_format("\n%s", read_about(pid, "cgroup", &text));

	return strstr(lines, "\n0::/\n") || strstr(lines, ":name=systemd:/\n");
}

static void add_member(struct members *members, const char *pid)
{
	scoped(buffer) text = { 0 };
	scoped(strings) words = { 0 };
	/* The line is "PID (NAME) STATE PARENT ...", and the name may hold anything. */
	const char *after_name = strrchr(read_about(pid, "stat", &text), ')');
	uint64_t parent = 0;

	strings_split(&words, after_name ? after_name + 1 : "", " ");
	if (words.count >= 2 && text_to_number(words.items[1], INT32_MAX, &parent))
		*list_add(members) = (struct member){ text_copy(pid), parent };
}

static void list_members(struct members *members)
{
	scoped(error) ignored = { 0 };
	scoped(strings) names = { 0 };
	uint64_t pid = 0;

	directory_list("/proc", &names, &ignored);
	list_each (name, &names)
		if (text_to_number(*name, INT32_MAX, &pid) && is_in_unit(*name))
			add_member(members, *name);
}

static void add_process(struct processes *processes, const struct member *member)
{
	owned(char) path = text_format("/proc/%s", member->pid);
	int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory >= 0)
		*list_add(processes) = directory;
}

void processes_list_all(struct processes *processes)
{
	scoped(members) members = { 0 };

	list_members(&members);
	list_each (member, &members)
		add_process(processes, member);
}

static bool is_shell(const struct member *member)
{
	scoped(buffer) arguments = { 0 };

	read_about(member->pid, "cmdline", &arguments);
	return arguments.size >= sizeof(SHELL_ARGUMENTS) &&
	       memcmp(arguments.data, SHELL_ARGUMENTS, sizeof(SHELL_ARGUMENTS)) == 0;
}

static void add_children(struct processes *processes, const struct members *members,
			 uint64_t parent)
{
	uint64_t pid = 0;

	list_each (member, members) {
		if (member->parent != parent)
			continue;
		add_process(processes, member);
		if (is_shell(member) && text_to_number(member->pid, INT32_MAX, &pid))
			add_children(processes, members, pid);
	}
}

void processes_list_programs(struct processes *processes)
{
	scoped(members) members = { 0 };

	list_members(&members);
	add_children(processes, &members, 0);
}

void processes_signal(const struct processes *processes, int signal)
{
	list_each (directory, processes)
		pidfd_send_signal(*directory, signal, NULL, 0);
}

bool processes_have_ended(const struct processes *processes)
{
	list_each (directory, processes)
		if (pidfd_send_signal(*directory, 0, NULL, 0) == 0)
			return false;
	return true;
}

void processes_release(struct processes *processes)
{
	list_each (directory, processes)
		fd_close(directory);
	free(processes->items);
	*processes = (struct processes){ 0 };
}
