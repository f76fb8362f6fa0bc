#include "node/embedded/hierarchies.h"

#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "node/systemd/mount_table.h"

enum { MOUNT_FLAGS = MS_NOSUID | MS_NODEV | MS_NOEXEC };

static bool mount_shows(const struct mount_entry *entry, const char *controllers)
{
	owned(char) option = text_format(",%.*s,", (int)strcspn(controllers, ","), controllers);

	if (!*controllers)
		return text_equal(entry->type, "cgroup2");
	return text_equal(entry->type, "cgroup") && strstr(entry->options, option);
}

static char *find_directory(const struct mount_table *mounts, const char *controllers,
			    const char *group)
{
	list_each (entry, mounts) {
		if (!mount_shows(entry, controllers) || !path_is_within(group, entry->root))
			continue;

		const char *below = text_equal(entry->root, "/") ? group :
								   group + strlen(entry->root);

		return text_format("%s%s", entry->point, text_equal(below, "/") ? "" : below);
	}
	return NULL;
}

int hierarchies_find(struct hierarchies *found, struct error *err)
{
	scoped(mount_table) mounts = { 0 };
	scoped(buffer) text = { 0 };
	scoped(strings) lines = { 0 };

	if (mount_table_read(&mounts, err) < 0 ||
	    file_read("/proc/self/cgroup", 1 << 20, &text, err) < 0)
		return -1;
	strings_split(&lines, buffer_text(&text), "\n");
	list_each (line, &lines) {
		char *group = *line; /* NUMBER:CONTROLLERS:GROUP */

		strsep(&group, ":");

		const char *controllers = strsep(&group, ":");
		char *directory = group ? find_directory(&mounts, controllers, group) : NULL;

		if (directory)
			*list_add(found) = (struct hierarchy){ text_copy(controllers), directory };
	}
	return 0;
}

static bool lists(const char *list, const char *word)
{
	scoped(strings) words = { 0 };

	strings_split(&words, list ? list : "", ", ");
	return strings_contain(&words, word);
}

const struct hierarchy *hierarchies_get(const struct hierarchies *all, const char *controller)
{
	list_each (hierarchy, all)
		if (text_equal(hierarchy->controllers, controller) ||
		    lists(hierarchy->controllers, controller))
			return hierarchy;
	return NULL;
}

static char *read_setting(const char *directory, const char *name)
{
	owned(char) path = text_format("%s/%s", directory, name);

	return file_read_text(path);
}

static int write_setting(const char *directory, const char *name, const char *value,
			 struct error *err)
{
	owned(char) path = text_format("%s/%s", directory, name);

	return file_write_in_place(path, value, err);
}

/*
 * Version 2 lets a group hand controllers down only while it has no process of its own, and the
 * caller is one. The exception is the machine's root group, the only one without a type.
 */
static bool is_root(const struct hierarchy *unified)
{
	owned(char) type = read_setting(unified->directory, "cgroup.type");

	return !type;
}

static bool can_enable(const struct hierarchy *unified, const char *controller)
{
	owned(char) available = read_setting(unified->directory, "cgroup.controllers");

	return is_root(unified) && lists(available, controller);
}

bool hierarchies_offer(const struct hierarchies *all, const char *controller)
{
	const struct hierarchy *unified = hierarchies_get(all, "");
	/* Without this hierarchy systemd gets version 2 alone; see hierarchies_mount(). */
	bool uses_version_1 = hierarchies_get(all, "name=systemd");

	return (uses_version_1 && hierarchies_get(all, controller)) ||
	       (unified && can_enable(unified, controller));
}

void hierarchies_release(struct hierarchies *all)
{
	list_each (hierarchy, all) {
		free(hierarchy->controllers);
		free(hierarchy->directory);
	}
	free(all->items);
	*all = (struct hierarchies){ 0 };
}

static int mount_beside_others(const char *controllers, struct error *err)
{
	const char *named = text_after(controllers, "name=");
	const char *name = named ? named : *controllers ? controllers : "unified";
	const char *type = *controllers ? "cgroup" : "cgroup2";
	owned(char) point = text_format(CGROUP_ROOT "/%s", name);
	owned(char) options = text_format("%s%s", named ? "none," : "", controllers);
	scoped(strings) aliases = { 0 };

	if (mkdir(point, 0755) < 0 || mount(type, point, type, MOUNT_FLAGS, options) < 0)
		return error_errno(err, "cannot mount '%s'", point);
	if (strchr(name, ','))
		strings_split(&aliases, name, ",");
	list_each (alias, &aliases) {
		owned(char) link = text_format(CGROUP_ROOT "/%s", *alias);

		if (file_link(link, name, err) < 0)
			return -1;
	}
	return 0;
}

int hierarchies_mount(const struct hierarchies *all, struct error *err)
{
	if (!hierarchies_get(all, "name=systemd")) {
		if (mount("cgroup2", CGROUP_ROOT, "cgroup2", MOUNT_FLAGS, NULL) < 0)
			return error_errno(err, "cannot mount '" CGROUP_ROOT "'");
		return 0;
	}
	if (mount("tmpfs", CGROUP_ROOT, "tmpfs", MOUNT_FLAGS, "mode=755") < 0)
		return error_errno(err, "cannot mount '" CGROUP_ROOT "'");
	list_each (hierarchy, all)
		if (mount_beside_others(hierarchy->controllers, err) < 0)
			return -1;

	/*
	 * If this were writable, systemd would mount the remaining controllers, which affects the
	 * whole machine.
	 */
	if (mount(NULL, CGROUP_ROOT, NULL, MS_REMOUNT | MS_RDONLY | MOUNT_FLAGS, NULL) < 0)
		return error_errno(err, "cannot protect '" CGROUP_ROOT "'");
	return 0;
}

/* A new version 1 cpuset is empty, and takes no process until it is filled. */
static int inherit_cpuset(const char *parent, const char *group, struct error *err)
{
	static const char *const settings[] = { "cpuset.cpus", "cpuset.mems" };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		owned(char) value = read_setting(parent, settings[i]);

		if (value && write_setting(group, settings[i], value, err) < 0)
			return -1;
	}
	return 0;
}

static int enable_controllers(const struct hierarchy *unified, bool emptied, struct error *err)
{
	static const char *const wanted[] = { "+cpu", "+io", "+memory", "+pids" };
	owned(char) available = read_setting(unified->directory, "cgroup.controllers");

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		if ((emptied || is_root(unified)) && lists(available, wanted[i] + 1) &&
		    write_setting(unified->directory, "cgroup.subtree_control", wanted[i], err) < 0)
			return -1;
	return 0;
}

int cgroups_enter_new(const struct hierarchies *all, const char *name, bool alone,
		      struct error *err)
{
	list_each (hierarchy, all) {
		owned(char) group = text_format("%s/%s", hierarchy->directory, name);

		if (mkdir(group, 0755) < 0)
			return error_errno(err, "cannot create the control group '%s'", group);
		if (lists(hierarchy->controllers, "cpuset") &&
		    inherit_cpuset(hierarchy->directory, group, err) < 0)
			return -1;
		if (write_setting(group, "cgroup.procs", "0", err) < 0)
			return -1;
		if (!*hierarchy->controllers && enable_controllers(hierarchy, alone, err) < 0)
			return -1;
	}
	return 0;
}
