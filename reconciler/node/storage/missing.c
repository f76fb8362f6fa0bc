#include "node/storage/missing.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "base/user_ids.h"
#include "model/layout.h"
#include "node/storage/clone.h"
#include "node/storage/disk.h"
#include "node/storage/expected.h"
#include "node/storage/mount_point.h"
#include "node/storage/pool.h"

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

/* True if a directory that the stack must own is there, but is another user's. */
static bool is_foreign(const char *data_dir, const struct record *record, const char *name)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) path = layout_stack_path(data_dir, record->incarnation, name);
	struct stat status;

	if (stat(path, &status) < 0 || id_belongs_to(status.st_uid, record->uid) ||
	    !S_ISDIR(status.st_mode))
		return false;
	/* Under an overlay, STACK_STATE is only a mount point. */
	if (text_equal(name, STACK_STATE))
		return !clone_has_upper(home);
	return text_equal(name, STACK_UPPER) || text_equal(name, STACK_HOME);
}

/* No expected file is ever empty. A copy that failed may leave one so. */
static bool is_empty_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

bool missing_is(const char *data_dir, const struct record *record, const char *name)
{
	owned(char) path = layout_stack_path(data_dir, record->incarnation, name);
	struct stat status;

	/* Any other error is left for the step that needs the file to report. */
	if (stat(path, &status) < 0)
		return errno == ENOENT || errno == ENOTDIR;
	return is_empty_file(path) || is_foreign(data_dir, record, name);
}

/*
 * Returns the path as an operator knows it. The caller may be reaching the data directory through
 * /proc.
 */
static char *shown_path(const char *data_dir, const char *path)
{
	owned(char) shown = path_absolute(data_dir);

	return text_format("%s%s", shown, text_after(path, data_dir));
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

	owned(char) shown = shown_path(data_dir, outermost);
	owned(char) quoted = text_format("'%s'%s", shown, remark);

	strings_add_once(paths, quoted);
}

static char *advise_on_owner(const char *data_dir, const struct record *record, const char *path)
{
	owned(char) shown = shown_path(data_dir, path);

	return text_format("the directory at '%s' is not the stack's: if it is whole, run "
			   "'chown -R %u:%u' on it, or else move it away",
			   shown, record->uid, record->uid);
}

static void advise_on_set_aside(const char *data_dir, const char *home, struct strings *advice)
{
	owned(char) shown = shown_path(data_dir, home);
	scoped(error) ignored = { 0 };
	scoped(strings) set_aside = { 0 };

	directory_search(home, DISK_SET_ASIDE, &set_aside, &ignored);
	list_each (name, &set_aside)
		strings_addf(advice, "what was below its mount point is now in '%s/%s'", shown,
			     *name);
}

static void advise_on_pool(const char *data_dir, const struct record *record,
			   struct strings *advice)
{
	owned(char) shown = path_absolute(data_dir);

	strings_addf(advice,
		     STACK_POOL_LINK " is a link to '%s/" LAYOUT_POOL "/%s', which is inside "
				     "'%s/" LAYOUT_POOL_FILE "' if the host's file sets a pool",
		     shown, record->incarnation, shown);
}

/* An operator may see only the mount point, and what is put there does not reach the disk. */
static void advise_on_mounted_disk(const struct disk *disk, const struct record *record,
				   struct strings *advice)
{
	if (disk_is_in_pool(disk))
		advise_on_pool(disk->data_dir, record, advice);
	else
		strings_add(advice,
			    "to get inside " STACK_VOLUME ", run 'paddock shutdown' and mount it");
	advise_on_set_aside(disk->data_dir, disk->home, advice);
}

/* `advice` gets what an operator needs to know in order to put them back. */
static int find(const char *data_dir, const struct record *record, struct strings *paths,
		struct strings *advice, struct error *err)
{
	scoped(disk) disk = disk_of(data_dir, record, false);
	scoped(strings) expected = { 0 };
	scoped(strings) of_snapshot = { 0 };

	if (disk_is_in_pool(&disk) && pool_is_closed(data_dir))
		return 0;
	if (expected_list(data_dir, record, &expected, err) < 0 ||
	    clone_find_missing(data_dir, record, &of_snapshot, err) < 0)
		return -1;

	bool in_volume = strings_contain(&expected, STACK_VOLUME);
	bool out_of_sight = disk_is_closed(&disk) ||
			    (in_volume && missing_is(data_dir, record, STACK_VOLUME));
	const char *inside = disk_is_in_pool(&disk) ? " (inside " STACK_SUBVOLUME ")" :
			     in_volume		    ? " (inside " STACK_VOLUME ")" :
						      NULL;
	bool any_inside = false;

	list_each (name, &expected) {
		owned(char) path = layout_stack_path(data_dir, record->incarnation, *name);
		bool on_disk = text_after(*name, STACK_DISK "/") != NULL;

		if ((on_disk && out_of_sight) || !missing_is(data_dir, record, *name))
			continue;

		const char *remark = on_disk && inside	 ? inside :
				     is_empty_file(path) ? " (now an empty file)" :
							   "";

		add_path(data_dir, path, remark, paths);
		if (text_equal(*name, STACK_SUBVOLUME))
			advise_on_pool(data_dir, record, advice);
		any_inside = any_inside || (on_disk && inside);
		if (is_foreign(data_dir, record, *name)) {
			owned(char) remedy = advise_on_owner(data_dir, record, path);

			strings_add(advice, remedy);
		}
	}
	if (any_inside)
		advise_on_mounted_disk(&disk, record, advice);
	list_each (path, &of_snapshot)
		add_path(data_dir, *path, "", paths);
	return 0;
}

int missing_find(const char *data_dir, const struct record *record, struct strings *paths,
		 struct error *err)
{
	scoped(strings) advice = { 0 };

	return find(data_dir, record, paths, &advice, err);
}

int missing_refuse(const char *data_dir, const struct record *record, struct error *err)
{
	scoped(strings) paths = { 0 };
	scoped(strings) advice = { 0 };

	if (find(data_dir, record, &paths, &advice, err) < 0)
		return -1;
	if (paths.count == 0)
		return 0;

	owned(char) joined = strings_join(&paths, ", ");
	owned(char) more = strings_join(&advice, "; ");
	const char *them = paths.count == 1 ? "it" : "them";

	return error_set(
		err, FAULT_TRANSIENT,
		"%s %s missing; put %s back, or run 'paddock recreate %s' to go on without %s%s%s",
		joined, paths.count == 1 ? "is" : "are", them, record->name, them,
		advice.count ? "; " : "", more);
}

int missing_remove_empty(const char *data_dir, const struct record *record, struct error *err)
{
	scoped(strings) expected = { 0 };

	if (expected_list(data_dir, record, &expected, err) < 0)
		return -1;
	list_each (name, &expected) {
		owned(char) path = layout_stack_path(data_dir, record->incarnation, *name);

		if (is_empty_file(path) && file_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

int missing_refuse_foreign(const char *data_dir, const struct record *record, struct error *err)
{
	scoped(strings) expected = { 0 };

	if (expected_list(data_dir, record, &expected, err) < 0)
		return -1;
	list_each (name, &expected) {
		owned(char) path = layout_stack_path(data_dir, record->incarnation, *name);

		if (!is_foreign(data_dir, record, *name) || is_empty(path))
			continue;

		owned(char) remedy = advise_on_owner(data_dir, record, path);

		return error_set(err, FAULT_INPUT, "%s", remedy);
	}
	return 0;
}
