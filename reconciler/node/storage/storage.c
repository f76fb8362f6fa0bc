#include "node/storage/storage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/user_ids.h"
#include "git/source_tree.h"
#include "model/checkout.h"
#include "model/layout.h"
#include "node/filesystem/tree_copy.h"
#include "node/storage/builds.h"
#include "node/storage/inventory.h"
#include "node/storage/lfs_store.h"
#include "node/storage/mount_point.h"
#include "node/storage/pool.h"
#include "node/storage/pool_disk.h"
#include "node/storage/stored_source.h"
#include "spec/stack/sources.h"

/* Stands in for the source of a service that has none. */
#define NO_SOURCE "none"

enum { MARKER_MAX = 1 << 16 };

/*
 * The incarnation becomes part of a path that is erased, and an empty one would name every stack.
 */
static int check_incarnation(const char *incarnation, struct error *err)
{
	if (!*incarnation || incarnation[strspn(incarnation, "0123456789abcdef")])
		return error_set(err, FAULT_INPUT, "'%s' is not an incarnation", incarnation);
	return 0;
}

/*
 * The parent directory is root's, so the path is safe to resolve. It may be a mount point. Once the
 * directory belongs to the stack, its mode is left as the stack sets it.
 */
static int give_directory(const char *path, mode_t mode, uid_t owner, struct error *err)
{
	if (mkdir(path, 0700) < 0 && errno != EEXIST)
		return error_errno(err, "cannot create '%s'", path);

	owned_fd fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 ||
	    (!id_belongs_to(status.st_uid, owner) &&
	     (fchmod(fd, mode) < 0 || fchown(fd, owner, owner) < 0)))
		return error_errno(err, "cannot give '%s' to user %u", path, owner);
	return 0;
}

int storage_claim(const char *data_dir, const char *incarnation, struct error *err)
{
	owned(char) stacks = layout_path(data_dir, LAYOUT_STACKS);
	owned(char) home = layout_stack_path(data_dir, incarnation, NULL);

	if (check_incarnation(incarnation, err) < 0 || directory_make(stacks, 0700, err) < 0)
		return -1;
	return directory_make(home, 0700, err);
}

static bool has_root(const struct stack *spec)
{
	list_each (service, &spec->services)
		if (service->root)
			return true;
	return false;
}

static int make_directories(const char *data_dir, const struct record *record, struct error *err)
{
	static const struct {
		const char *name;
		mode_t mode;
		bool writable;
	} directories[] = {
		{ STACK_MARKERS, 0700, false }, { STACK_DISK, 0755, false },
		{ STACK_SOURCES, 0755, false }, { STACK_SOURCES "/" NO_SOURCE, 0755, true },
		{ STACK_STATE, 0700, true },	{ STACK_HOME, 0700, true },
		{ STACK_TMP, 01777, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		owned(char) path = layout_stack_path(data_dir, record->incarnation,
						     directories[i].name);
		mode_t mode = directories[i].mode;

		/* The users that root changes to must get through to their own directories. */
		if (text_equal(directories[i].name, STACK_STATE) && has_root(record->release->spec))
			mode |= S_IXGRP | S_IXOTH;
		if ((directories[i].writable ? give_directory(path, mode, record->uid, err) :
					       directory_make(path, mode, err)) < 0)
			return -1;
	}
	failpoint("storage.directories-made");
	return 0;
}

int storage_check_out(const char *data_dir, const struct release *release,
		      const struct service *service, const char *path, uid_t owner,
		      struct error *err)
{
	owned_fd fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	scoped(stored_source) stored = { 0 };

	if (fd < 0)
		return error_errno(err, "cannot open '%s'", path);
	if (stored_source_open(data_dir, release, service, &stored, err) < 0)
		return -1;
	return repo_source_write(stored.repo, &stored.source, fd, owner, err);
}

int storage_write_source(const char *data_dir, const struct record *record,
			 const struct service *service, const char *path, struct error *err)
{
	owned(char) link = builds_tree_path(data_dir, record, service);

	if (!link)
		return storage_check_out(data_dir, record->release, service, path, record->uid,
					 err);

	owned(char) built = path_absolute(link);

	return tree_copy_whole(built, path, record->uid, err);
}

static int make_copy(const char *data_dir, const struct record *record,
		     const struct service *service, struct error *err)
{
	owned(char) path = storage_source_path(data_dir, record, service);
	owned(char) aside = text_format("%s.new", path);

	if (tree_remove(aside, err) < 0 || directory_make(aside, 0700, err) < 0)
		return -1;
	if (storage_write_source(data_dir, record, service, aside, err) < 0) {
		scoped(error) ignored = { 0 };

		tree_remove(aside, &ignored);
		return -1;
	}
	failpoint("storage.source-written");
	if (rename(aside, path) < 0)
		return error_errno(err, "cannot create '%s'", path);
	failpoint("storage.source-placed");
	return 0;
}

static char *copy_path(const char *data_dir, const struct record *record, const char *name)
{
	owned(char) sources = layout_stack_path(data_dir, record->incarnation, STACK_SOURCES);

	return text_format("%s/%s", sources, name);
}

static int provide_copy(const char *data_dir, const struct record *record,
			const struct service *service, struct error *err)
{
	if (record->release->terms.checkout || storage_has_copy(data_dir, record, service) ||
	    !builds_have(data_dir, record, service) ||
	    make_copy(data_dir, record, service, err) == 0)
		return 0;

	owned(char) name = source_describe(service_source(record->release->spec, service));

	return error_wrap(err, "cannot copy the source %s", name);
}

int storage_prepare(const char *data_dir, const struct record *record, struct error *err)
{
	if (storage_claim(data_dir, record->incarnation, err) < 0 ||
	    make_directories(data_dir, record, err) < 0 ||
	    provide_copy(data_dir, record, NULL, err) < 0)
		return -1;
	list_each (service, &record->release->spec->services)
		if (provide_copy(data_dir, record, service, err) < 0)
			return -1;
	return 0;
}

/* The copy that has the service's source. A checkout has all of them. */
static char *path_of_copy_for(const char *data_dir, const struct record *record,
			      const struct service *service)
{
	if (record->release->terms.checkout && service_source(record->release->spec, service))
		return layout_stack_path(data_dir, record->incarnation, STACK_CHECKOUT);

	owned(char) name = release_copy_name(record->release, service);

	return copy_path(data_dir, record, name ? name : NO_SOURCE);
}

char *storage_source_path(const char *data_dir, const struct record *record,
			  const struct service *service)
{
	owned(char) copy = path_of_copy_for(data_dir, record, service);
	const struct source *source = service_source(record->release->spec, service);

	if (source && record->release->terms.checkout && !text_equal(source->path, "."))
		return text_format("%s" TREE_JOINT "%s", copy, source->path);
	return take(copy);
}

bool storage_has_copy(const char *data_dir, const struct record *record,
		      const struct service *service)
{
	owned(char) path = path_of_copy_for(data_dir, record, service);

	return file_exists(path);
}

static void add_copy_name(const struct release *release, const struct service *service,
			  struct strings *names)
{
	owned(char) name = release_copy_name(release, service);

	if (name)
		strings_add(names, name);
}

void storage_list_used(const struct release *release, struct strings *names)
{
	add_copy_name(release, NULL, names);
	list_each (service, &release->spec->services)
		add_copy_name(release, service, names);
	builds_list_images(release, names);
}

int storage_prune(const char *data_dir, const struct record *record, const struct strings *kept,
		  struct error *err)
{
	owned(char) sources = layout_stack_path(data_dir, record->incarnation, STACK_SOURCES);
	owned(char) being_removed = copy_path(data_dir, record, "pruned");
	scoped(strings) used = { 0 };
	scoped(strings) unused = { 0 };

	if (check_incarnation(record->incarnation, err) < 0 ||
	    tree_remove(being_removed, err) < 0 || directory_list(sources, &unused, err) < 0)
		return -1;
	strings_add_many(&used, NO_SOURCE, path_name(STACK_CHECKOUT));
	storage_list_used(record->release, &used);
	strings_extend(&used, kept);
	list_each (name, &used)
		strings_remove(&unused, *name);
	list_each (name, &unused) {
		owned(char) path = copy_path(data_dir, record, *name);

		/*
		 * It is renamed first, so that a later release cannot take a half-removed copy for
		 * a whole one.
		 */
		if (rename(path, being_removed) < 0)
			return error_errno(err, "cannot remove '%s'", path);
		failpoint("storage.source-set-aside");
		if (tree_remove(being_removed, err) < 0)
			return -1;
	}
	if (lfs_store_unclaim(data_dir, record->incarnation, record->release, NULL, err) < 0)
		return -1;
	return builds_unclaim(data_dir, record->incarnation, &used, err);
}

int storage_erase(const char *data_dir, const char *incarnation, struct error *err)
{
	owned(char) path = layout_stack_path(data_dir, incarnation, NULL);
	owned(char) stacks = layout_path(data_dir, LAYOUT_STACKS);

	if (check_incarnation(incarnation, err) < 0 || mount_point_close(path, err) < 0 ||
	    builds_unclaim(data_dir, incarnation, &(struct strings){ 0 }, err) < 0 ||
	    lfs_store_unclaim(data_dir, incarnation, NULL, NULL, err) < 0 ||
	    pool_disk_erase(data_dir, incarnation, err) < 0 || tree_remove(path, err) < 0)
		return -1;
	failpoint("storage.erased");
	/*
	 * The removal must be durable, since the record goes next, and nothing would erase files
	 * that a power cut brought back.
	 */
	return file_exists(stacks) ? directory_sync(stacks, err) : 0;
}

int storage_unmount_all(const char *data_dir, struct error *err)
{
	owned(char) stacks = layout_path(data_dir, LAYOUT_STACKS);
	scoped(strings) incarnations = { 0 };

	if (directory_list(stacks, &incarnations, err) < 0)
		return -1;
	list_each (incarnation, &incarnations) {
		owned(char) home = layout_stack_path(data_dir, *incarnation, NULL);

		if (text_is_hex(*incarnation) && mount_point_close(home, err) < 0)
			return -1;
	}
	return pool_unmount(data_dir, err);
}

static int marker_path(const char *data_dir, const struct record *record, const char *name,
		       char **path, struct error *err)
{
	owned(char) markers = layout_stack_path(data_dir, record->incarnation, STACK_MARKERS);

	if (!*name || *name == '.' || strchr(name, '/'))
		return error_set(err, FAULT_INPUT, "'%s' cannot name a marker", name);
	*path = text_format("%s/%s", markers, name);
	return 0;
}

int marker_read(const char *data_dir, const struct record *record, const char *name, char **text,
		struct error *err)
{
	scoped(buffer) contents = { 0 };
	owned(char) path = NULL;

	*text = NULL;
	if (marker_path(data_dir, record, name, &path, err) < 0)
		return -1;
	if (file_read(path, MARKER_MAX, &contents, err) == 0)
		*text = buffer_take(&contents);
	else if (err->kind == FAULT_MISSING)
		error_release(err);
	else
		return -1;
	return 0;
}

int marker_write(const char *data_dir, const struct record *record, const char *name,
		 const char *text, struct error *err)
{
	const struct file_options durable = { .mode = 0600, .durable = true };
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) entry = text_format(STACK_MARKERS "/%s", name);
	owned(char) path = NULL;

	if (marker_path(data_dir, record, name, &path, err) < 0 ||
	    file_replace_text(path, text, durable, err) < 0)
		return -1;
	failpoint("storage.marker-written");
	return inventory_add(home, entry, err);
}
