#include "node/storage/inventory.h"

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"

/* The first line of the file. Each further line is a name. */
#define VERSION_LINE "1\n"

enum { INVENTORY_MAX = 1 << 20 };

static char *inventory_path(const char *directory)
{
	return text_format("%s/" STACK_INVENTORY, directory);
}

bool inventory_exists(const char *directory)
{
	owned(char) path = inventory_path(directory);

	return file_exists(path);
}

int inventory_read(const char *directory, struct strings *names, struct error *err)
{
	owned(char) path = inventory_path(directory);
	scoped(buffer) contents = { 0 };

	if (file_read(path, INVENTORY_MAX, &contents, err) < 0) {
		if (err->kind != FAULT_MISSING)
			return -1;
		error_release(err);
		return 0;
	}

	const char *lines = text_after(buffer_text(&contents), VERSION_LINE);

	if (!lines)
		return error_set(err, FAULT_TRANSIENT, "'%s' is damaged, or of another version",
				 path);
	strings_split(names, lines, "\n");
	return 0;
}

int inventory_write(const char *directory, const struct strings *names, struct error *err)
{
	const struct file_options durable = { .mode = 0600, .durable = true };
	owned(char) path = inventory_path(directory);
	scoped(buffer) contents = { 0 };

	buffer_add_text(&contents, VERSION_LINE);
	list_each (name, names)
		buffer_printf(&contents, "%s\n", *name);
	return file_replace_text(path, buffer_text(&contents), durable, err);
}

static int set_listed(const char *directory, const char *name, bool listed, struct error *err)
{
	scoped(strings) names = { 0 };

	if (!inventory_exists(directory))
		return 0;
	if (inventory_read(directory, &names, err) < 0)
		return -1;
	if (strings_contain(&names, name) == listed)
		return 0;
	if (listed)
		strings_add(&names, name);
	else
		strings_remove(&names, name);
	return inventory_write(directory, &names, err);
}

int inventory_add(const char *directory, const char *name, struct error *err)
{
	return set_listed(directory, name, true, err);
}

int inventory_remove(const char *directory, const char *name, struct error *err)
{
	return set_listed(directory, name, false, err);
}

static int scan_folder(const char *directory, const char *folder, struct strings *names,
		       struct error *err)
{
	owned(char) path = text_format("%s/%s", directory, folder);
	scoped(strings) files = { 0 };

	if (directory_list(path, &files, err) < 0)
		return -1;
	list_each (file, &files) {
		owned(char) name = text_format("%s/%s", folder, *file);

		/* A hidden file is what an interrupted file_replace() has left. */
		if (**file != '.')
			strings_add_once(names, name);
	}
	return 0;
}

int inventory_scan(const char *directory, struct strings *names, struct error *err)
{
	if (scan_folder(directory, STACK_MARKERS, names, err) < 0)
		return -1;
	return scan_folder(directory, STACK_STATE_SECRETS, names, err);
}
