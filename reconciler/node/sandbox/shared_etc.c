#include "node/sandbox/shared_etc.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/text.h"

#define VIEW HOST_RUN_DIRECTORY "/view"

/* Only these public directories are shared, so that the rest of the host's /etc stays hidden. */
#define SHARED "/etc/{alternatives,fonts,java-*-openjdk,ssl/certs}"

static void find_directories(struct strings *directories)
{
	glob_t found = { 0 };

	if (glob(SHARED, GLOB_BRACE | GLOB_ONLYDIR, NULL, &found) == 0)
		strings_add_array(directories, (const char *const *)found.gl_pathv);
	globfree(&found);
}

static void add_to_view(const char *directory)
{
	struct mount_attr change = { .attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE };
	owned_fd tree = open_tree(AT_FDCWD, directory, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
	owned(char) point = text_format(VIEW "%s", directory);
	scoped(error) ignored = { 0 };

	if (tree >= 0 && mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof(change)) == 0 &&
	    !file_exists(point) && directory_make(point, 0755, &ignored) == 0)
		move_mount(tree, "", AT_FDCWD, point, MOVE_MOUNT_F_EMPTY_PATH);
}

void shared_etc_make_view(void)
{
	scoped(strings) directories = { 0 };

	find_directories(&directories);
	list_each (directory, &directories)
		add_to_view(*directory);
}

/* False if the directory was made or replaced after the view. */
static bool is_in_view(const struct host *host, const char *directory)
{
	owned(char) view = host_path(host, VIEW);
	owned(char) path = text_format("%s%s", view, directory);
	struct stat seen, original;
	struct statvfs mount;

	return stat(path, &seen) == 0 && stat(directory, &original) == 0 &&
	       seen.st_dev == original.st_dev && seen.st_ino == original.st_ino &&
	       statvfs(path, &mount) == 0 && (mount.f_flag & ST_RDONLY);
}

void shared_etc_bind(const struct host *host, struct definition *definition)
{
	scoped(strings) directories = { 0 };

	find_directories(&directories);
	list_each (path, &directories)
		if (is_in_view(host, *path))
			definition_add(definition, "BindPaths", "-" VIEW "%s:%s:norbind", *path,
				       *path);
		else
			definition_add(definition, "BindReadOnlyPaths", "-%s:%s:norbind", *path,
				       *path);
}
