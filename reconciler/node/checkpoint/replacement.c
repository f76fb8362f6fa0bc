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

/* The staged files are a saved disk too. */
static char *staged_path(const struct disk *disk, const char *id, const char *name)
{
	owned(char) path = checkpoint_path(disk, id);

	return text_format("%s" CHECKPOINT_STAGED "%s%s", path, name ? "/" : "", name ? name : "");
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

int replacement_stage(const struct disk *disk, const struct replacement *replacement,
		      struct error *err)
{
	owned(char) staged = staged_path(disk, replacement->id, NULL);
	owned(char) files = staged_path(disk, replacement->id, STACK_DISK);

	if (saved_remove(staged, err) < 0 || directory_make(staged, 0700, err) < 0 ||
	    disk->storage->stage(disk, replacement->files, files, err) < 0 ||
	    stage_companions(replacement, staged, err) < 0 || saved_mark_complete(staged, err) < 0)
		return -1;
	failpoint("replacement.staged");
	return 0;
}

int replacement_keep_sources(const struct disk *disk, const char *id, struct error *err)
{
	owned(char) files = staged_path(disk, id, STACK_DISK);

	return disk->storage->keep_sources(disk, files, err);
}

int replacement_keep_jobs(const struct disk *disk, const char *id, struct error *err)
{
	owned(char) staged = staged_path(disk, id, NULL);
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

	return directory_make(path, 0700, err) < 0 ? -1 : saved_complete(disk->home, path, err);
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

int replacement_finish(const struct disk *disk, const char *id, struct error *err)
{
	owned(char) staged = staged_path(disk, id, NULL);
	owned(char) files = staged_path(disk, id, STACK_DISK);
	owned(char) version = staged_path(disk, id, SAVED_VERSION_FILE);
	owned(char) replaced = checkpoint_path(disk, id);
	owned(char) replaced_files = text_format("%s/" STACK_DISK, replaced);

	if (disk->storage->mount(disk, err) < 0)
		return -1;
	if (!file_exists(version))
		return 0;
	if (directory_make(replaced, 0700, err) < 0 ||
	    disk->storage->swap(disk, files, replaced_files, err) < 0)
		return -1;
	failpoint("replacement.swapped");
	if (replace_companions(staged, disk->home, err) < 0)
		return -1;
	failpoint("replacement.placed");
	if (file_remove(version, err) < 0 || directory_sync(staged, err) < 0)
		return -1;
	return tree_remove(staged, err);
}
