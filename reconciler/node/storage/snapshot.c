#include "node/storage/snapshot.h"

#include <string.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/storage/inventory.h"

#define SNAPSHOTS "snapshots"
#define UNFINISHED "new" /* not a valid id, since those are hexadecimal */
#define VERSION_FILE "version"
#define VERSION "1"

#define PATH_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

enum { SMALL_FILE_MAX = 1 << 20 };

char *snapshot_path(const char *data_dir, const char *incarnation, const char *id)
{
	owned(char) name = text_format(SNAPSHOTS "/%s", id);

	return layout_stack_path(data_dir, incarnation, name);
}

int snapshot_begin(const char *data_dir, const struct record *record,
		   const struct state_choice *choice, struct tree_copy **copy, struct error *err)
{
	owned(char) aside = snapshot_path(data_dir, record->incarnation, UNFINISHED);
	owned(char) from = layout_stack_path(data_dir, record->incarnation, STACK_STATE);
	owned(char) to = text_format("%s/" SNAPSHOT_STATE, aside);

	if (snapshot_prune(data_dir, record, err) < 0 || directory_make(to, 0700, err) < 0)
		return -1;
	return tree_copy_open(from, to, choice->all ? NULL : &choice->directories, copy, err);
}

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

static bool is_within(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	return rest && (!*rest || *rest == '/');
}

/* True if the text has a path below /state that is the directory, is in it, or contains it. */
static bool mentions(const char *text, const char *directory)
{
	for (const char *at = text; at && (at = strstr(at, "/state/"));) {
		at += strlen("/state/");

		owned(char) path = text_slice(at, strspn(at, PATH_CHARACTERS));

		if (is_within(path, directory) || is_within(directory, path))
			return true;
	}
	return false;
}

static bool keeps_data_in(const struct service *service, const char *directory)
{
	scoped(strings) texts = { 0 };

	strings_addf(&texts, "/state/%s", service->name);
	strings_extend(&texts, &service->command.argv);
	strings_extend(&texts, &service->init.argv);
	list_each (variable, &service->env)
		strings_add(&texts, variable->value);
	list_each (mount, &service->mounts) {
		owned(char) path = text_format("/%s", mount->value);
		owned(char) chosen = text_format("/state/%s", directory);

		if (is_within(path, chosen) || is_within(chosen, path))
			return true;
	}
	list_each (text, &texts)
		if (mentions(*text, directory))
			return true;
	return mentions(service->workdir, directory);
}

/*
 * Chooses the `init` markers to include. A service whose data is left out must run its `init` again
 * in the child.
 */
static void choose_markers(const struct stack *spec, const struct state_choice *choice,
			   bool partial, struct strings *names)
{
	list_each (service, &spec->services) {
		bool included = !partial;

		list_each (directory, &choice->directories)
			included = included || keeps_data_in(service, *directory);
		if (included)
			strings_addf(names, MARKER_OF_INIT "%s", service->name);
	}
}

int snapshot_commit(const char *data_dir, const struct record *record,
		    const struct state_choice *choice, struct tree_copy *copy, const char *id,
		    struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) aside = snapshot_path(data_dir, record->incarnation, UNFINISHED);
	owned(char) version = text_format("%s/" VERSION_FILE, aside);
	owned(char) path = snapshot_path(data_dir, record->incarnation, id);
	owned(char) snapshots = path_parent(path);
	scoped(strings) markers = { 0 };
	scoped(strings) copied = { 0 };

	choose_markers(record->release->spec, choice, tree_copy_is_partial(copy), &markers);
	/*
	 * The tree is finished last, because that syncs the whole file system, and so the other
	 * files too.
	 */
	if (copy_files(home, aside, STACK_MARKERS, &markers, err) < 0 ||
	    copy_files(home, aside, STACK_STATE_SECRETS, NULL, err) < 0 ||
	    inventory_scan(aside, &copied, err) < 0 || inventory_write(aside, &copied, err) < 0 ||
	    file_replace_text(version, VERSION, (struct file_options){ 0 }, err) < 0 ||
	    tree_copy_finish(copy, record->uid, err) < 0)
		return -1;
	failpoint("snapshot.written");
	if (rename(aside, path) < 0)
		return error_errno(err, "cannot create '%s'", path);
	if (directory_sync(snapshots, err) < 0)
		return -1;
	failpoint("snapshot.placed");
	return 0;
}

int snapshot_prune(const char *data_dir, const struct record *record, struct error *err)
{
	owned(char) snapshots = layout_stack_path(data_dir, record->incarnation, SNAPSHOTS);
	scoped(strings) unused = { 0 };

	if (directory_list(snapshots, &unused, err) < 0)
		return -1;
	list_each (snapshot, &record->snapshots)
		strings_remove(&unused, snapshot->id);
	list_each (id, &unused) {
		owned(char) path = snapshot_path(data_dir, record->incarnation, *id);

		if (tree_remove(path, err) < 0)
			return -1;
		failpoint("snapshot.removed");
	}
	return 0;
}

int snapshot_remove_all(const char *data_dir, const char *incarnation, struct error *err)
{
	owned(char) snapshots = layout_stack_path(data_dir, incarnation, SNAPSHOTS);

	return tree_remove(snapshots, err);
}

int snapshot_find_missing(const char *snapshot, bool whole, struct strings *paths,
			  struct error *err)
{
	scoped(strings) names = { 0 };

	strings_add_many(&names, VERSION_FILE, SNAPSHOT_STATE);
	if (whole) {
		strings_add_many(&names, STACK_MARKERS, STACK_STATE_SECRETS);
		if (inventory_read(snapshot, &names, err) < 0)
			return -1;
	}
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", snapshot, *name);

		if (!file_exists(path))
			strings_add(paths, path);
	}
	return 0;
}

int snapshot_check(const char *snapshot, struct error *err)
{
	owned(char) path = text_format("%s/" VERSION_FILE, snapshot);
	owned(char) version = file_read_text(path);

	if (!text_equal(version, VERSION))
		return error_set(err, FAULT_INPUT,
				 "snapshot '%s' is damaged, or of another version", snapshot);
	return 0;
}

int snapshot_copy_to_child(const char *snapshot, const char *home, struct error *err)
{
	if (copy_files(snapshot, home, STACK_MARKERS, NULL, err) < 0)
		return -1;
	return copy_files(snapshot, home, STACK_STATE_SECRETS, NULL, err);
}
