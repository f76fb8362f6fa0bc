#include "node/checkpoint/replacement.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/checkpoint/checkpoint_files.h"
#include "node/storage/clone.h"
#include "node/storage/companions.h"
#include "node/storage/inventory.h"
#include "node/storage/saved.h"
#include <unistd.h>

/* A directory that holds the staged `disk`, which must be where the stack's own is. */
static char *files_directory(const struct disk *disk, const char *id)
{
	owned(char) path = checkpoint_path(disk, id);

	return text_format("%s" CHECKPOINT_STAGED, path);
}

static char *files_path(const struct disk *disk, const char *id)
{
	owned(char) directory = files_directory(disk, id);

	return text_format("%s/" STACK_DISK, directory);
}

/* A directory with the rest of a saved disk. It is on the host's disk, which no cap fills. */
static char *rest_directory(const struct disk *disk, const char *id)
{
	return text_format("%s/" STACK_REPLACEMENTS "/%s", disk->home, id);
}

static int stage_companions(const struct replacement *replacement, const char *staged,
			    struct error *err)
{
	if (!replacement->companions)
		return 0;
	if (companions_copy(replacement->companions, staged, NULL, err) < 0)
		return -1;
	if (replacement->is_whole_clone)
		return clone_mark_as_copy(staged, err);
	return saved_copy_clone_method(replacement->companions, staged, err);
}

/* The record is about to name it, so a power cut must not take it away. */
static int sync_way_to(const char *staged, const struct disk *disk, struct error *err)
{
	owned(char) above = path_parent(staged);

	return directory_sync(above, err) < 0 ? -1 : directory_sync(disk->home, err);
}

int replacement_stage(const struct disk *disk, const struct replacement *replacement,
		      struct error *err)
{
	owned(char) staged = rest_directory(disk, replacement->id);
	owned(char) directory = files_directory(disk, replacement->id);
	owned(char) files = files_path(disk, replacement->id);

	if (tree_remove(staged, err) < 0 || saved_remove(directory, err) < 0 ||
	    directory_make(staged, 0700, err) < 0 ||
	    disk->storage->stage(disk, replacement->files, files, err) < 0 ||
	    stage_companions(replacement, staged, err) < 0 ||
	    saved_mark_complete(staged, err) < 0 || sync_way_to(staged, disk, err) < 0)
		return -1;
	failpoint("replacement.staged");
	return 0;
}

int replacement_keep_sources(const struct disk *disk, const char *id, struct error *err)
{
	owned(char) files = files_path(disk, id);

	return disk->storage->keep_sources(disk, files, err);
}

int replacement_keep_jobs(const struct disk *disk, const char *id, struct error *err)
{
	owned(char) staged = rest_directory(disk, id);
	owned(char) markers = text_format("%s/" STACK_MARKERS, disk->home);
	scoped(strings) all = { 0 };
	scoped(strings) of_jobs = { 0 };

	if (directory_list(markers, &all, err) < 0)
		return -1;
	list_each (name, &all)
		if (text_after(*name, MARKER_OF_JOB))
			strings_add(&of_jobs, *name);
	return companions_copy_markers(disk->home, staged, &of_jobs, err);
}

int replacement_save_present(const struct disk *disk, const char *id, struct error *err)
{
	owned(char) path = checkpoint_path(disk, id);
	owned(char) above = path_parent(path);

	if (directory_make(path, 0700, err) < 0 || saved_complete(disk->home, path, err) < 0)
		return -1;
	return directory_sync(above, err);
}

/* A `state` secret that the new files do not bring stays, as it does for the life of a stack. */
static int replace_companions(const char *staged, const char *home, struct error *err)
{
	owned(char) markers = text_format("%s/" STACK_MARKERS, home);
	scoped(strings) names = { 0 };

	if (tree_remove(markers, err) < 0 || companions_copy(staged, home, NULL, err) < 0 ||
	    saved_copy_clone_method(staged, home, err) < 0 || inventory_scan(home, &names, err) < 0)
		return -1;
	/* The rest of the inventory follows when the stack's files are prepared. */
	return inventory_write(home, &names, err);
}

static int swap(const struct disk *disk, const char *id, struct error *err)
{
	owned(char) files = files_path(disk, id);
	owned(char) checkpoint = checkpoint_path(disk, id);
	owned(char) replaced = text_format("%s/" STACK_DISK, checkpoint);

	return disk->storage->swap(disk, files, file_exists(checkpoint) ? replaced : NULL, err);
}

int replacement_finish(const struct disk *disk, const char *id, struct error *err)
{
	owned(char) staged = rest_directory(disk, id);
	owned(char) version = text_format("%s/" SAVED_VERSION_FILE, staged);

	if (disk->storage->mount(disk, err) < 0)
		return -1;
	if (file_exists(version)) {
		if (swap(disk, id, err) < 0)
			return -1;
		failpoint("replacement.swapped");
		if (replace_companions(staged, disk->home, err) < 0)
			return -1;
		failpoint("replacement.placed");
		if (file_remove(version, err) < 0 || directory_sync(staged, err) < 0)
			return -1;
	}

	owned(char) directory = files_directory(disk, id);

	return saved_remove(directory, err) < 0 ? -1 : tree_remove(staged, err);
}

int replacements_prune(const struct disk *disk, const char *kept_id, struct error *err)
{
	owned(char) all = text_format("%s/" STACK_REPLACEMENTS, disk->home);
	scoped(strings) kept = { 0 };

	if (kept_id)
		strings_add(&kept, kept_id);
	if (saved_prune(all, &kept, err) < 0)
		return -1;
	rmdir(all);
	return 0;
}
