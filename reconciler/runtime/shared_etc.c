#include "runtime/shared_etc.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/text.h"

/* Closed to all but root, since the view shows what mounts within /etc may be hiding. */
#define VIEW HOST_RUN_DIRECTORY "/view"

/* A list of what is public, so that whatever else the host's /etc holds stays out. */
#define SHARED "/etc/{alternatives,fonts,java-*-openjdk,ssl/certs}"

void shared_etc_make_view(void)
{
	struct mount_attr change = { .attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE };
	owned_fd tree = open_tree(AT_FDCWD, "/etc", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

	if (tree >= 0 && mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof(change)) == 0 &&
	    mkdir(VIEW, 0700) == 0 && mkdir(VIEW "/etc", 0700) == 0)
		move_mount(tree, "", AT_FDCWD, VIEW "/etc", MOVE_MOUNT_F_EMPTY_PATH);
}

/* Not so if the directory is a mount of its own, or a link that leads out of the view. */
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
	glob_t found = { 0 };

	glob(SHARED, GLOB_BRACE | GLOB_ONLYDIR, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];

		if (is_in_view(host, path))
			definition_add(definition, "BindPaths", "-" VIEW "%s:%s:norbind", path,
				       path);
		else
			definition_add(definition, "BindReadOnlyPaths", "-%s:%s:norbind", path,
				       path);
	}
	globfree(&found);
}
