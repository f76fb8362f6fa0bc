#include "compose/path_kind.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "git/work_tree.h"

enum { GIT_TIMEOUT_MS = 10000 };

/* Asks Git whether it ignores the path. Outside a repository, nothing is ignored. */
static bool is_ignored(const char *top, const char *path)
{
	scoped(process) git = { 0 };
	scoped(error) not_ignored = { 0 };

	strings_add_many(&git.argv, "git", "-C", top, "check-ignore", "--quiet", "--", path);
	return process_run(&git, NULL, GIT_TIMEOUT_MS, NULL, &not_ignored) == 0;
}

/* A path that is not in the work tree can still be in the commits, in a sparse checkout. */
static enum compose_path look_in_index(const char *top, const char *path)
{
	static const enum compose_path kinds[] = {
		[LEFT_OUT_NOTHING] = COMPOSE_PATH_ABSENT,
		[LEFT_OUT_FILE] = COMPOSE_PATH_FILE,
		[LEFT_OUT_DIRECTORY] = COMPOSE_PATH_DIRECTORY,
	};

	return kinds[work_tree_left_out(top, path)];
}

enum compose_path compose_path_kind(const char *top, const char *path)
{
	owned(char) reached = text_copy(top);
	scoped(strings) parts = { 0 };
	struct stat status = { 0 };

	if (text_equal(path, "."))
		return COMPOSE_PATH_DIRECTORY;
	if (is_ignored(top, path))
		return COMPOSE_PATH_ABSENT;
	strings_split(&parts, path, "/");
	list_each (part, &parts) {
		text_move(&reached, text_format("%s/%s", reached, *part));
		if (lstat(reached, &status) < 0)
			return look_in_index(top, path);

		owned(char) repository = text_format("%s/.git", reached);

		if (!(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) ||
		    text_equal(*part, ".git") || file_exists(repository))
			return COMPOSE_PATH_FOREIGN;
	}
	return S_ISDIR(status.st_mode) ? COMPOSE_PATH_DIRECTORY : COMPOSE_PATH_FILE;
}
