#include "node/storage/snapshot.h"

#include <string.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/storage/companions.h"
#include "node/storage/inventory.h"
#include "node/storage/saved.h"

#define UNFINISHED "new" /* not a valid id, since those are hexadecimal */
#define VERSION_FILE "version"
#define VERSION "1"

#define PATH_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

char *snapshot_path(const char *data_dir, const char *incarnation, const char *id)
{
	owned(char) name = text_format(STACK_SNAPSHOTS "/%s", id);

	return layout_stack_path(data_dir, incarnation, name);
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
		owned(char) path = text_format("/%s", mount->from);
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

int snapshot_prepare(const struct disk *disk, const struct record *record,
		     const struct state_choice *choice, const char *id, struct pause *pause,
		     struct error *err)
{
	owned(char) aside = snapshot_path(disk->data_dir, record->incarnation, UNFINISHED);
	owned(char) version = text_format("%s/" VERSION_FILE, aside);
	owned(char) state = text_format("%s/" SNAPSHOT_STATE, aside);
	struct shared_state shared = { .id = id,
				       .only = choice->all ? NULL : &choice->directories,
				       .pause = pause,
				       .path = state };
	scoped(strings) markers = { 0 };
	scoped(strings) copied = { 0 };

	if (snapshot_prune(disk->data_dir, record, err) < 0 ||
	    directory_make(aside, 0700, err) < 0 ||
	    disk->storage->share_state(disk, &shared, err) < 0)
		return -1;
	choose_markers(record->release->spec, choice, shared.partial, &markers);
	if (companions_copy(disk->home, aside, &markers, err) < 0 ||
	    inventory_scan(aside, &copied, err) < 0 || inventory_write(aside, &copied, err) < 0)
		return -1;
	return file_replace_text(version, VERSION, (struct file_options){ .durable = true }, err);
}

int snapshot_commit(const char *data_dir, const struct record *record, const char *id,
		    struct error *err)
{
	owned(char) aside = snapshot_path(data_dir, record->incarnation, UNFINISHED);
	owned(char) path = snapshot_path(data_dir, record->incarnation, id);
	owned(char) snapshots = path_parent(path);

	failpoint("snapshot.written");
	if (rename(aside, path) < 0)
		return error_errno(err, "cannot create '%s'", path);
	if (directory_sync(snapshots, err) < 0)
		return -1;
	failpoint("snapshot.placed");
	return 0;
}

static int prune(const char *data_dir, const char *incarnation, const struct strings *kept,
		 struct error *err)
{
	static const char *const places[] = { STACK_SNAPSHOTS,
					      STACK_POOL_LINK "/" STACK_SNAPSHOTS };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		owned(char) directory = layout_stack_path(data_dir, incarnation, places[i]);

		if (saved_prune(directory, kept, err) < 0)
			return -1;
	}
	return 0;
}

int snapshot_prune(const char *data_dir, const struct record *record, struct error *err)
{
	scoped(strings) kept = { 0 };

	list_each (snapshot, &record->snapshots)
		strings_add(&kept, snapshot->id);
	return prune(data_dir, record->incarnation, &kept, err);
}

int snapshot_remove_all(const char *data_dir, const char *incarnation, struct error *err)
{
	owned(char) snapshots = layout_stack_path(data_dir, incarnation, STACK_SNAPSHOTS);

	if (prune(data_dir, incarnation, &(struct strings){ 0 }, err) < 0)
		return -1;
	return tree_remove(snapshots, err);
}

char *snapshot_subvolume(const char *data_dir, const struct clone *clone)
{
	owned(char) name = text_format(STACK_POOL_LINK "/" STACK_SNAPSHOTS "/%s/" STACK_DISK,
				       clone->snapshot);
	owned(char) path = layout_stack_path(data_dir, clone->incarnation, name);

	return file_exists(path) ? take(path) : NULL;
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

		/* The state may be a link into the pool. */
		if (!(text_equal(*name, SNAPSHOT_STATE) ? directory_exists : file_exists)(path))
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
