#include "secrets/host_file.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

int secret_value_from(const struct buffer *contents, const char *what, char **value,
		      struct error *err)
{
	if (contents->size > SECRET_VALUE_MAX)
		return error_set(err, FAULT_INPUT, "%s is larger than %d bytes", what,
				 SECRET_VALUE_MAX);
	if (strlen(buffer_text(contents)) != contents->size)
		return error_set(err, FAULT_INPUT, "%s holds a NUL byte", what);
	*value = text_copy(buffer_text(contents));

	/*
	 * The newline after a single line is an editor's, and is dropped. A value of several lines,
	 * such as a PEM key, keeps it.
	 */
	char *end = *value + strcspn(*value, "\r\n");

	if (text_equal(end, "\n") || text_equal(end, "\r\n"))
		*end = '\0';
	return 0;
}

char *secret_declarer(const struct release *release)
{
	const char *name = release->spec->name;
	const char *number = release->terms.slice ? strrchr(name, '-') : NULL;

	return number ? text_slice(name, (size_t)(number - name)) : text_copy(name);
}

char *host_file_path(const char *secrets_dir, const char *stack, bool children, const char *name)
{
	return text_format("%s/%s/%s%s", secrets_dir, stack, children ? "children/" : "", name);
}

char *host_file_of(const char *secrets_dir, const struct release *release, const char *name)
{
	const char *parent = release->spec->parent;
	owned(char) declarer = secret_declarer(release);

	return host_file_path(secrets_dir, parent ? parent : declarer, parent != NULL, name);
}

int host_file_read(const char *path, char **value, struct error *err)
{
	owned(char) what = text_format("'%s'", path);
	scoped(buffer) contents = { 0 };
	struct stat status;

	/* Opening a FIFO would wait for ever. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, FAULT_INPUT, "%s is not a regular file", what);
	if (file_read(path, SECRET_VALUE_MAX, &contents, err) < 0)
		return -1;
	return secret_value_from(&contents, what, value, err);
}

static int make_directories(const char *path, struct error *err)
{
	owned(char) parent = path_parent(path);

	if (directory_exists(path))
		return 0;
	if (make_directories(parent, err) < 0 || directory_make(path, 0700, err) < 0)
		return -1;
	return directory_sync(parent, err);
}

int host_file_write(const char *secrets_dir, const char *path, const struct buffer *contents,
		    struct error *err)
{
	const struct file_options private = { .mode = 0600, .durable = true };
	owned(char) directory = path_parent(path);
	owned(char) above = path_parent(secrets_dir);

	/* That is /etc/paddock by default, where other users look for the host's file. */
	if ((!directory_exists(above) && directory_make(above, 0755, err) < 0) ||
	    make_directories(directory, err) < 0)
		return -1;
	return file_replace(path, buffer_text(contents), contents->size, private, err);
}
