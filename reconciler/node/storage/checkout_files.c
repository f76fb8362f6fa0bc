#include "node/storage/checkout_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/pack_export.h"
#include "model/checkout.h"
#include "node/storage/storage.h"
#include "node/storage/stored_source.h"

struct stage {
	const char *data_dir;
	const struct record *record;
	char *path;
};

static void stage_release(struct stage *stage)
{
	free(stage->path);
}

char *checkout_files_staged_path(const char *data_dir, const struct record *record)
{
	return layout_stack_path(data_dir, record->incarnation, STACK_CHECKOUT ".new");
}

static int empty_stage(const struct stage *stage, struct error *err)
{
	uid_t owner = stage->record->uid;

	if (tree_remove(stage->path, err) < 0 || directory_make(stage->path, 0755, err) < 0)
		return -1;
	if (chown(stage->path, owner, owner) < 0)
		return error_errno(err, "cannot give '%s' to user %u", stage->path, owner);
	return 0;
}

/* Returns an empty directory in place of whatever is at a path below the stage, or -1. */
static int replace_with_directory(const struct stage *stage, const char *path, struct error *err)
{
	uid_t owner = stage->record->uid;
	owned(char) above = path_parent(path);
	owned_fd top = open(stage->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	owned_fd parent = top < 0 ? -1 : tree_make(top, above, tree_open, owner);
	int made = parent < 0 || tree_remove_at(parent, path_name(path)) < 0 ?
			   -1 :
			   tree_make(parent, path_name(path), tree_open, owner);

	return made < 0 ? error_errno(err, "cannot create '%s'", path) : made;
}

static int write_part(const struct stage *stage, const struct checkout_part *part,
		      struct error *err)
{
	const char *directory = part->source->path;
	owned(char) path = text_format("%s/%s", stage->path, directory);

	if (text_equal(directory, ".")) {
		if (empty_stage(stage, err) < 0)
			return -1;
	} else {
		/* This also shows that no link is on the way. */
		owned_fd emptied = replace_with_directory(stage, directory, err);

		if (emptied < 0)
			return -1;
	}
	return storage_write_source(stage->data_dir, stage->record, part->service, path, err);
}

/* True if writing another part gives this one its files. Of equal ones, the first is written. */
static bool comes_with_another(const struct checkout_parts *parts, const struct checkout_part *part)
{
	list_each (other, parts) {
		bool is_same = text_equal(other->source->path, part->source->path);

		if (other == part || !checkout_encloses(other->source, part->source))
			continue;
		if (other->build == part->build ? !is_same || other < part : !part->build)
			return true;
	}
	return false;
}

/* Those with a build come last, since one may lie within a source that has none. */
static int write_parts(const struct stage *stage, struct error *err)
{
	scoped(checkout_parts) parts = { 0 };

	checkout_list_parts(stage->record->release->spec, &parts);
	list_each (part, &parts)
		if (!part->build && !comes_with_another(&parts, part) &&
		    write_part(stage, part, err) < 0)
			return -1;
	list_each (part, &parts)
		if (part->build && !comes_with_another(&parts, part) &&
		    write_part(stage, part, err) < 0)
			return -1;
	return 0;
}

static int write_history(const struct stage *stage, struct error *err)
{
	const struct release *release = stage->record->release;
	const struct service whole = { .source = checkout_source(release->spec) };
	uid_t owner = stage->record->uid;
	scoped(stored_source) stored = { 0 };
	/* A build may have left a repository of its own at the top. */
	owned_fd git = replace_with_directory(stage, ".git", err);

	if (git < 0 || stored_source_open(stage->data_dir, release, &whole, &stored, err) < 0)
		return -1;

	owned_fd packs = tree_make(git, "objects/pack", tree_open, owner);
	owned_fd pack = packs < 0 ? -1 : tree_create(packs, path_name(CHECKOUT_PACK), owner);
	owned_fd shallow = pack < 0 ? -1 : tree_create(git, "shallow", owner);

	if (shallow < 0)
		return error_errno(err, "cannot write the history");
	return pack_export_ancestry(stored.repo, stored.source.commit, pack, shallow, err);
}

int checkout_files_stage(const char *data_dir, const struct record *record, struct error *err)
{
	scoped(stage) stage = { data_dir, record, checkout_files_staged_path(data_dir, record) };

	if (empty_stage(&stage, err) < 0 || write_parts(&stage, err) < 0)
		return -1;
	return write_history(&stage, err);
}

int checkout_files_place(const char *data_dir, const struct record *record, struct error *err)
{
	owned(char) staged = checkout_files_staged_path(data_dir, record);
	owned(char) path = layout_stack_path(data_dir, record->incarnation, STACK_CHECKOUT);
	owned_fd directory = open(staged, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0 || syncfs(directory) < 0)
		return error_errno(err, "cannot write '%s'", staged);
	return file_move(staged, path, err);
}
