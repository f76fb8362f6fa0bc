#include "spec/fields/name.h"

#include <string.h>

#include "base/strings.h"
#include "base/text.h"
#include "spec/yaml/limits.h"

enum { PATH_LENGTH_MAX = 1024 };

int name_check(const char *name, struct error *err)
{
	size_t length = strlen(name);

	if (name[0] >= 'a' && name[0] <= 'z' && length <= LIMIT_NAME_LENGTH &&
	    strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == length && !strstr(name, "--"))
		return 0;
	error_set(err, FAULT_INPUT, "name '%.60s' is not valid", name);
	return error_hint(err,
			  "a name starts with a letter, has at most %d of a-z, 0-9 and '-', "
			  "and has no '--'",
			  LIMIT_NAME_LENGTH);
}

int refine_path(char **path, struct error *err)
{
	owned(char) printable = text_one_line(*path);
	scoped(strings) written = { 0 };
	scoped(strings) kept = { 0 };

	if (!**path)
		return error_set(err, FAULT_INPUT, "the path is empty");
	if (strlen(*path) > PATH_LENGTH_MAX)
		return error_set(err, FAULT_INPUT, "the path is longer than %d bytes",
				 PATH_LENGTH_MAX);
	if (!text_equal(printable, *path))
		return error_set(err, FAULT_INPUT, "path '%s' has a control character", printable);
	strings_split(&written, *path, "/");
	if (strings_contain(&written, ".."))
		return error_set(err, FAULT_INPUT, "path '%s' leads out through '..'", *path);
	list_each (part, &written)
		if (!text_equal(*part, "."))
			strings_add(&kept, *part);

	owned(char) joined = strings_join(&kept, "/");

	if (**path == '/')
		text_move(path, text_format("/%s", joined));
	else
		text_set(path, *joined ? joined : ".");
	return 0;
}

int refine_repository_path(char **path, struct error *err)
{
	if (**path == '/')
		error_set(err, FAULT_INPUT, "path '%s' is outside the repository", *path);
	else if (refine_path(path, err) == 0)
		return 0;
	return error_hint(err, "write it from the top of the repository, such as 'apps/shop'");
}

bool name_is_operand(const char *text)
{
	owned(char) printable = text_one_line(text);

	return *text && *text != '-' && text_equal(text, printable);
}

bool name_is_ref(const char *name)
{
	static const char *const forbidden[] = { "..", "//", "/.", "./", ".lock/", "@{" };
	owned(char) framed = text_format("/%s/", name);

	for (size_t i = 0; i < ARRAY_SIZE(forbidden); i++)
		if (strstr(framed, forbidden[i]))
			return false;
	return name_is_operand(name) && !strpbrk(name, " ~^:?*[\\");
}
