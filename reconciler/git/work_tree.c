#include "git/work_tree.h"

#include "base/text.h"
#include "git/user_git.h"

int work_tree_hook_path(const char *top, const char *name, char **path, struct error *err)
{
	const char *arguments[] = { "-C",	  top,	   "rev-parse", "--path-format=absolute",
				    "--git-path", "hooks", NULL };
	owned(char) directory = NULL;

	if (user_git_ask(arguments, &directory, err) < 0)
		return -1;
	*path = text_format("%s/%s", directory, name);
	return 0;
}

/* Runs git and returns its output, or NULL if it fails. */
static char *answer_to(const char *const *arguments)
{
	scoped(error) ignored = { 0 };
	char *answer = NULL;

	return user_git_ask(arguments, &answer, &ignored) == 0 ? answer : NULL;
}

bool work_tree_uses_sha256(const char *top)
{
	owned(char) format = answer_to(
		(const char *[]){ "-C", top, "rev-parse", "--show-object-format", NULL });

	return text_equal(format, "sha256");
}

bool work_tree_is_sparse(const char *top)
{
	owned(char) value = answer_to((const char *[]){ "-C", top, "config", "--type=bool",
							"core.sparseCheckout", NULL });

	return text_equal(value, "true");
}

enum left_out work_tree_left_out(const char *top, const char *path)
{
	/* Only the first entry is looked at. Its tag is S if the work tree goes without it. */
	owned(char) first = answer_to((const char *[]){ "-C", top, "--literal-pathspecs",
							"ls-files", "-t", "-z", "--", path, NULL });
	const char *name = first ? text_after(first, "S ") : NULL;

	if (!name)
		return LEFT_OUT_NOTHING;
	return text_equal(name, path) ? LEFT_OUT_FILE : LEFT_OUT_DIRECTORY;
}
