#include "git/source_check.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "git/exclusion.h"
#include "git/module.h"

#define MIB(count) ((uint64_t)(count) << 20)

struct tree_size {
	uint64_t entries, bytes;
	unsigned levels;
};

struct checker {
	const struct repo_source *source;
	enum source_check_depth depth;
	struct source_contents *contents;
	struct map sizes; /* "REPO@TREE" -> struct tree_size: a repeated tree is checked once */
	unsigned submodules;
};

/* A place in the source. */
struct place {
	const struct module *module;
	const char *path;
	const char *left_out; /* the path to skip below it, or NULL */
	unsigned level;
};

static void checker_release(struct checker *checker)
{
	map_release_with(&checker->sizes, free);
}

void source_contents_release(struct source_contents *contents)
{
	map_release_with(&contents->lfs_objects, lfs_object_free);
}

static int check_name(const char *name, const char *path, struct error *err)
{
	if (text_equal(name, ".") || text_equal(name, "..") || strcasecmp(name, ".git") == 0 ||
	    strchr(name, '/') || strlen(name) > NAME_MAX)
		return error_set(err, FAULT_INPUT, "'%s' has a name that is not allowed", path);
	return 0;
}

static int check_unique(struct strings *names, const char *directory, struct error *err)
{
	strings_sort(names);
	for (size_t i = 1; i < names->count; i++) {
		if (!text_equal(names->items[i - 1], names->items[i]))
			continue;

		owned(char) path = tree_path(directory, names->items[i]);

		return error_set(err, FAULT_INPUT, "'%s' is in its directory twice", path);
	}
	return 0;
}

static int check_size(const struct tree_size *size, unsigned level, struct error *err)
{
	if (size->entries > SOURCE_ENTRIES_MAX)
		return error_set(err, FAULT_INPUT, "it has more than %d files and directories",
				 SOURCE_ENTRIES_MAX);
	if (size->bytes > MIB(SOURCE_TOTAL_MIB_MAX))
		return error_set(err, FAULT_INPUT, "it is larger than %d MiB",
				 SOURCE_TOTAL_MIB_MAX);
	if (level + size->levels > TREE_DEPTH_MAX)
		return error_set(err, FAULT_INPUT, "it is more than %d directories deep",
				 TREE_DEPTH_MAX);
	return 0;
}

/* If the file is a pointer, notes its object, and replaces `bytes` by the size of that. */
static int check_pointer(struct checker *checker, const struct place *place, const git_blob *blob,
			 uint64_t *bytes, struct error *err)
{
	const char *repo = place->module->name, *text = git_blob_rawcontent(blob);
	struct lfs_pointer pointer;

	if (!lfs_is_pointer(text, git_blob_rawsize(blob)))
		return 0;
	if (lfs_pointer_parse(text, git_blob_rawsize(blob), place->path, &pointer, err) < 0)
		return -1;
	*bytes = pointer.size;
	if (pointer.size == 0)
		return 0;

	owned(char) name = lfs_object_name(repo, &pointer);
	struct lfs_object *object = xalloc(sizeof(*object));

	*object = (struct lfs_object){ pointer, text_copy(repo), text_copy(place->path) };
	lfs_object_free(map_put(&checker->contents->lfs_objects, name, object));
	return 0;
}

static int check_file(struct checker *checker, const struct place *place,
		      const git_tree_entry *entry, uint64_t *bytes, struct error *err)
{
	bool is_link = git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK;
	struct repo *repo = place->module->repo;
	owned(git_blob) blob = NULL;
	size_t size = 0;

	if (object_size(repo, git_tree_entry_id(entry), &size, err) < 0)
		return -1;
	*bytes = size;
	if (size <= (is_link ? PATH_MAX - 1 : LFS_POINTER_MAX) &&
	    git_blob_lookup(&blob, repo->git, git_tree_entry_id(entry)) < 0)
		return error_git(err, "cannot read '%s'", place->path);
	if (is_link && (!blob || size == 0 || memchr(git_blob_rawcontent(blob), '\0', size)))
		return error_set(err, FAULT_INPUT, "the link '%s' has no valid target",
				 place->path);
	if (!is_link && blob && check_pointer(checker, place, blob, bytes, err) < 0)
		return -1;
	if (*bytes > MIB(SOURCE_FILE_MIB_MAX))
		return error_set(err, FAULT_INPUT, "'%s' is larger than %d MiB", place->path,
				 SOURCE_FILE_MIB_MAX);
	return 0;
}

static int check_tree(struct checker *checker, const struct place *place, const git_tree *tree,
		      struct tree_size *size, struct error *err);

static int check_submodule(struct checker *checker, const struct place *place,
			   const git_oid *commit, struct tree_size *size, struct error *err)
{
	scoped(module) inner = { 0 };
	const struct place top = { &inner, place->path, NULL, place->level };

	if (module_count(&checker->submodules, err) < 0 ||
	    module_enter(checker->source, place->module, place->path, commit, &inner, err) < 0 ||
	    (inner.top && check_tree(checker, &top, inner.top, size, err) < 0))
		return -1;
	size->levels++;
	return 0;
}

static int check_directory(struct checker *checker, const struct place *place,
			   const struct remainder *remainder, struct tree_size *size,
			   struct error *err)
{
	const struct module *module = place->module;
	owned(char) key = text_format("%s@%s", module->name ? module->name : "",
				      git_oid_tostr_s(&remainder->id));
	struct tree_size *known = map_get(&checker->sizes, key);
	unsigned submodules = checker->submodules;
	owned(git_tree) tree = NULL;

	if (known) {
		*size = *known;
		return 0;
	}
	if (tree_load(module->repo, git_tree_entry_id(remainder->entry), &tree, err) < 0 ||
	    check_tree(checker, place, tree, size, err) < 0)
		return -1;
	size->levels++;
	/* A submodule's URL depends on its path, so a tree with one is checked at each path. */
	if (checker->submodules == submodules) {
		known = xalloc(sizeof(*known));
		*known = *size;
		map_put(&checker->sizes, key, known);
	}
	return 0;
}

static int check_entry(struct checker *checker, const struct place *directory,
		       const struct remainder *remainder, struct tree_size *size, struct error *err)
{
	const char *name = git_tree_entry_name(remainder->entry);
	git_object_t type = git_tree_entry_type(remainder->entry);
	owned(char) path = tree_path(directory->path, name);
	const struct place place = { directory->module, path, remainder->left_out,
				     directory->level + 1 };

	if (check_name(name, path, err) < 0)
		return -1;
	if (type == GIT_OBJECT_TREE)
		return check_directory(checker, &place, remainder, size, err);
	if (type == GIT_OBJECT_COMMIT)
		return check_submodule(checker, &place, &remainder->id, size, err);
	if (checker->depth == CHECK_DIRECTORIES)
		return 0;
	return check_file(checker, &place, remainder->entry, &size->bytes, err);
}

static int check_tree(struct checker *checker, const struct place *place, const git_tree *tree,
		      struct tree_size *size, struct error *err)
{
	scoped(strings) names = { 0 };

	if (check_size(size, place->level, err) < 0)
		return -1;
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		struct tree_size part = { 0 };
		struct remainder remainder;

		if (exclusion_apply(place->module->repo, git_tree_entry_byindex(tree, i),
				    place->left_out, &remainder, err) < 0)
			return -1;
		if (!remainder.entry)
			continue;
		if (check_entry(checker, place, &remainder, &part, err) < 0)
			return -1;
		strings_add(&names, git_tree_entry_name(remainder.entry));
		size->entries += part.entries + 1;
		size->bytes += part.bytes;
		size->levels = MAX(size->levels, part.levels);
		if (check_size(size, place->level, err) < 0)
			return -1;
	}
	return check_unique(&names, place->path, err);
}

int repo_source_check(struct repo *repo, const struct repo_source *source,
		      enum source_check_depth depth, struct source_contents *contents,
		      struct error *err)
{
	scoped(checker) checker = { source, depth, contents };
	scoped(source_root) root = { 0 };
	struct tree_size size = { 0 };

	if (source_root_open(repo, source, &root, err) < 0)
		return -1;

	const struct place top = { &root.module, source->directory, root.left_out };

	if (root.tree && check_tree(&checker, &top, root.tree, &size, err) < 0)
		return -1;
	contents->entries = size.entries;
	return 0;
}
