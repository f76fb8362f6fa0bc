#include "compose/path_kind.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "git/work_tree.h"
#include "spec/yaml/limits.h"

enum { GIT_TIMEOUT_MS = 10000 };

/* Asks Git whether it ignores the path. Outside a repository, nothing is ignored. */
static bool is_ignored(const char *top, const char *path)
{
	scoped(process) git = { 0 };
	scoped(error) not_ignored = { 0 };

	strings_add_many(&git.argv, "git", "-C", top, "check-ignore", "--quiet", "--", path);
	return process_run(&git, NULL, GIT_TIMEOUT_MS, NULL, &not_ignored) == 0;
}

/*
 * Whether a commit would have nothing in the directory but a file such as .gitkeep. It then stands
 * for data, which must not be mounted from a source that each commit replaces.
 */
static bool is_placeholder(const char *top, const char *path)
{
	scoped(process) git = { 0 };
	scoped(buffer) listed = { 0 };
	scoped(strings) files = { 0 };
	scoped(error) no_repository = { 0 };

	strings_add_many(&git.argv, "git", "-C", top, "--literal-pathspecs", "ls-files", "-z",
			 "--cached", "--others", "--exclude-standard", "--", path);
	if (process_run(&git, NULL, GIT_TIMEOUT_MS, &listed, &no_repository) < 0)
		return false;
	strings_split_at_nul(&files, buffer_text(&listed), listed.size);
	list_each (file, &files)
		if (!text_after(path_name(*file), ".git") && !text_equal(path_name(*file), ".keep"))
			return false;
	return true;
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
	if (!S_ISDIR(status.st_mode))
		return is_ignored(top, path) ? COMPOSE_PATH_FOREIGN : COMPOSE_PATH_FILE;
	return is_ignored(top, path) || is_placeholder(top, path) ? COMPOSE_PATH_ABSENT :
								    COMPOSE_PATH_DIRECTORY;
}

int compose_read_file(const char *path, struct buffer *contents, struct error *err)
{
	struct stat status;

	/* A Python environment is often a directory called .env, and a FIFO would block. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, FAULT_MISSING, "'%s' is not a file", path);
	return file_read(path, LIMIT_FILE_BYTES, contents, err);
}
