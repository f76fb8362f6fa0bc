#include "node/storage/companions.h"

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"

enum { SMALL_FILE_MAX = 1 << 20 };

/* Copies the files of `directory` from one place to another: those in `only`, or with NULL all. */
static int copy_files(const char *from, const char *to, const char *directory,
		      const struct strings *only, struct error *err)
{
	const struct file_options private = { .mode = 0600, .durable = true };
	owned(char) source = text_format("%s/%s", from, directory);
	owned(char) target = text_format("%s/%s", to, directory);
	owned(char) above = path_parent(target);
	scoped(strings) names = { 0 };

	if (directory_list(source, &names, err) < 0 || directory_make(above, 0700, err) < 0 ||
	    directory_make(target, 0700, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) original = text_format("%s/%s", source, *name);
		owned(char) copy = text_format("%s/%s", target, *name);
		scoped(buffer) bytes = { 0 };

		if (only && !strings_contain(only, *name))
			continue;
		if (file_read(original, SMALL_FILE_MAX, &bytes, err) < 0 ||
		    file_replace(copy, buffer_text(&bytes), bytes.size, private, err) < 0)
			return -1;
	}
	return directory_sync(above, err);
}

int companions_copy_markers(const char *from, const char *to, const struct strings *markers,
			    struct error *err)
{
	return copy_files(from, to, STACK_MARKERS, markers, err);
}

int companions_copy(const char *from, const char *to, const struct strings *markers,
		    struct error *err)
{
	if (companions_copy_markers(from, to, markers, err) < 0)
		return -1;
	return copy_files(from, to, STACK_STATE_SECRETS, NULL, err);
}
