#include "node/filesystem/tree_trim.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"

static bool leads_to_any(const char *prefix, const struct strings *paths)
{
	list_each (path, paths)
		if (text_after(*path, prefix))
			return true;
	return false;
}

/* `prefix` is the directory's path and a slash. The recursion goes no deeper than a kept path. */
static int trim(int directory, const char *prefix, const struct strings *kept, bool *removed,
		struct error *err)
{
	owned(char) opened = text_format("/proc/self/fd/%d", directory);
	scoped(strings) names = { 0 };

	if (directory_list(opened, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s%s", prefix, *name);
		owned(char) below = text_format("%s/", path);

		if (strings_contain(kept, path))
			continue;

		owned_fd inner = leads_to_any(below, kept) ?
					 tree_open(directory, *name, O_RDONLY | O_DIRECTORY) :
					 -1;

		if (inner >= 0 && trim(inner, below, kept, removed, err) < 0)
			return -1;
		if (inner < 0 && tree_remove_at(directory, *name) < 0)
			return error_errno(err, "cannot remove a file");
		*removed = *removed || inner < 0;
	}
	return 0;
}

int tree_trim(const char *top, const struct strings *kept, bool *removed, struct error *err)
{
	owned_fd directory = open(top, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (directory < 0)
		return error_errno(err, "cannot open '%s'", top);
	return trim(directory, "", kept, removed, err);
}
