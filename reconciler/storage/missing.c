#include "storage/missing.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "storage/clone.h"
#include "storage/disk.h"
#include "storage/expected.h"

/* A directory that seems to hold anything, or cannot be read, is not empty. */
static bool is_empty(const char *path)
{
	DIR *directory = opendir(path);
	int entries = 0;

	if (!directory)
		return false;
	while (entries <= 2 && readdir(directory))
		entries++;
	closedir(directory);
	return entries == 2;
}

bool missing_is(const char *data_dir, const struct record *record, const char *name)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) path = layout_stack_path(data_dir, record->incarnation, name);
	struct stat status;

	/* Any other error is left for the step that needs the file to report. */
	if (stat(path, &status) < 0)
		return errno == ENOENT || errno == ENOTDIR;
	if (status.st_uid == record->uid || !S_ISDIR(status.st_mode))
		return false;
	/* Under an overlay, STACK_STATE is only a mount point. */
	if (text_equal(name, STACK_STATE))
		return !clone_has_upper(home) && is_empty(path);
	return text_equal(name, STACK_UPPER) && is_empty(path);
}

/* Names the outermost directory that is gone with the path, since that is what to put back. */
static void add_path(const char *data_dir, const char *path, const char *remark,
		     struct strings *paths)
{
	owned(char) outermost = text_copy(path);
	owned(char) above = path_parent(path);

	while (text_after(above, data_dir) && !text_equal(above, data_dir) && !file_exists(above)) {
		text_set(&outermost, above);
		text_move(&above, path_parent(outermost));
	}

	/* The caller may reach the data directory through /proc. */
	owned(char) shown = path_absolute(data_dir);
	owned(char) quoted = text_format("'%s%s'%s", shown, text_after(outermost, data_dir),
					 remark);

	if (!strings_contain(paths, quoted))
		strings_add(paths, quoted);
}

int missing_find(const char *data_dir, const struct record *record, struct strings *paths,
		 struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	scoped(strings) expected = { 0 };
	scoped(strings) of_snapshot = { 0 };

	if (expected_list(data_dir, record, &expected, err) < 0 ||
	    clone_find_missing(data_dir, record, &of_snapshot, err) < 0)
		return -1;

	bool in_volume = strings_contain(&expected, STACK_VOLUME);
	bool out_of_sight = disk_is_closed(home) ||
			    (in_volume && missing_is(data_dir, record, STACK_VOLUME));

	list_each (name, &expected) {
		owned(char) path = layout_stack_path(data_dir, record->incarnation, *name);
		bool on_disk = text_after(*name, STACK_DISK "/") != NULL;

		if (!(on_disk && out_of_sight) && missing_is(data_dir, record, *name))
			add_path(data_dir, path,
				 on_disk && in_volume ? " (inside " STACK_VOLUME ")" : "", paths);
	}
	list_each (path, &of_snapshot)
		add_path(data_dir, *path, "", paths);
	return 0;
}

int missing_refuse(const char *data_dir, const struct record *record, struct error *err)
{
	scoped(strings) paths = { 0 };

	if (missing_find(data_dir, record, &paths, err) < 0)
		return -1;
	if (paths.count == 0)
		return 0;

	owned(char) joined = strings_join(&paths, ", ");
	const char *them = paths.count == 1 ? "it" : "them";

	return error_set(
		err, FAULT_PASSING,
		"%s %s missing; put %s back, or run 'paddock recreate %s' to go on without %s",
		joined, paths.count == 1 ? "is" : "are", them, record->name, them);
}
