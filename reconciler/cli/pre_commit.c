#include "cli/pre_commit.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "git/work_tree.h"

__asm__(".pushsection .rodata\n"
	"pre_commit_script:\n"
	".incbin \"hooks/pre-commit\"\n"
	".byte 0\n"
	".popsection");
extern const char pre_commit_script[] __attribute__((visibility("hidden")));

static bool is_on_path(const char *program)
{
	const char *path = getenv("PATH");
	scoped(strings) directories = { 0 };

	strings_split(&directories, path ? path : "", ":");
	list_each (directory, &directories) {
		owned(char) candidate = text_format("%s/%s", *directory, program);

		if (access(candidate, X_OK) == 0)
			return true;
	}
	return false;
}

static void print_kept(const char *path, const char *printable)
{
	owned(char) existing = file_read_text(path);

	if (existing && strstr(existing, "paddock validate"))
		printf("kept %s, which already runs 'paddock validate'\n", printable);
	else
		printf("kept %s; to check each commit, add to it: paddock validate --staged\n",
		       printable);
}

int pre_commit_install(const char *work_tree, struct error *err)
{
	owned(char) path = NULL;

	if (work_tree_hook_path(work_tree, "pre-commit", &path, err) < 0)
		return -1;

	owned(char) directory = path_parent(path);
	owned(char) printable = text_one_line(path);

	if (!file_exists(directory) && directory_make(directory, 0755, err) < 0)
		return -1;

	owned_fd fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0777);

	if (fd < 0 && errno == EEXIST) {
		print_kept(path, printable);
		return 0;
	}
	if (fd < 0 || fd_write_all(fd, pre_commit_script, strlen(pre_commit_script)) < 0)
		return error_errno(err, "cannot write '%s'", path);
	printf("wrote %s, which validates each commit\n", printable);
	if (!is_on_path("paddock"))
		puts("  it checks nothing until 'paddock' is on your PATH");
	return 0;
}
