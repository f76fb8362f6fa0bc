#include "git/files.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "git/library.h"

/* A few small trees that name each other many times can stand for billions of files. */
enum { LISTING_MAX = 100000 };

struct listing {
	struct repo *repo;
	const char *directory;
	struct repo_files *files;
	size_t seen;
};

static enum repo_file_kind kind_of(const git_tree_entry *entry)
{
	if (git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK)
		return REPO_LINK;
	return git_tree_entry_type(entry) == GIT_OBJECT_COMMIT ? REPO_SUBMODULE : REPO_FILE;
}

static int list_tree(struct listing *listing, const git_tree *tree, const char *directory,
		     unsigned depth, struct error *err)
{
	listing->seen += git_tree_entrycount(tree);
	if (listing->seen > LISTING_MAX || depth > TREE_DEPTH_MAX)
		return error_set(err, FAULT_INPUT, "'%s' has more than %d entries or %d levels",
				 listing->directory, LISTING_MAX, TREE_DEPTH_MAX);
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		owned(char) path = tree_path(directory, git_tree_entry_name(entry));
		owned(git_tree) below = NULL;

		if (git_tree_entry_type(entry) != GIT_OBJECT_TREE)
			*list_add(listing->files) = (struct repo_file){
				.path = take(path),
				.id = id_format(git_tree_entry_id(entry)),
				.kind = kind_of(entry),
			};
		else if (tree_load(listing->repo, git_tree_entry_id(entry), &below, err) < 0 ||
			 list_tree(listing, below, path, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

static int compare_files(const void *a, const void *b)
{
	return strcmp(((const struct repo_file *)a)->path, ((const struct repo_file *)b)->path);
}

int repo_list_files(struct repo *repo, const char *commit, const char *directory,
		    struct repo_files *files, struct error *err)
{
	struct listing listing = { .repo = repo, .directory = directory, .files = files };
	owned(git_tree) tree = NULL;

	if (tree_load_at(repo, commit, directory, &tree, err) < 0 ||
	    list_tree(&listing, tree, directory, 0, err) < 0)
		return -1;
	if (files->count > 0)
		qsort(files->items, files->count, sizeof(*files->items), compare_files);
	return 0;
}

void repo_files_release(struct repo_files *files)
{
	list_each (file, files) {
		free(file->path);
		free(file->id);
	}
	free(files->items);
	*files = (struct repo_files){ 0 };
}

int repo_read_blob(struct repo *repo, const char *id, size_t limit, struct buffer *into,
		   struct error *err)
{
	owned(git_blob) blob = NULL;
	size_t size = 0;
	git_oid parsed;

	if (id_parse(id, &parsed, err) < 0 || object_size(repo, &parsed, &size, err) < 0)
		return -1;
	if (size > limit)
		return error_set(err, FAULT_INPUT, "the file is larger than %zu bytes", limit);
	if (git_blob_lookup(&blob, repo->git, &parsed) < 0)
		return error_git(err, "cannot read blob %s", id);
	buffer_add(into, git_blob_rawcontent(blob), git_blob_rawsize(blob));
	return 0;
}

int repo_read_file(struct repo *repo, const char *commit, const char *path, size_t limit,
		   struct buffer *into, struct error *err)
{
	owned(char) directory = path_parent(path);
	owned(git_tree) tree = NULL;

	if (tree_load_at(repo, commit, directory, &tree, err) < 0)
		return -1;

	const git_tree_entry *entry = git_tree_entry_byname(tree, path_name(path));

	if (!entry)
		return error_set(err, FAULT_MISSING, "commit %.7s has no file '%s'", commit, path);

	owned(char) id = id_format(git_tree_entry_id(entry));

	return repo_read_blob(repo, id, limit, into, err);
}

bool repo_lacks_path(struct repo *repo, const char *commit, const char *path)
{
	owned(git_tree) tree = NULL;
	owned(char) at = text_copy(path);
	scoped(error) unknown = { 0 };

	if (tree_load_at(repo, commit, ".", &tree, &unknown) < 0)
		return false;
	for (; !text_equal(at, "."); text_move(&at, path_parent(at))) {
		owned(git_tree_entry) entry = NULL;
		int code = git_tree_entry_bypath(&entry, tree, at);

		if (code != GIT_ENOTFOUND)
			return code == 0 && !text_equal(at, path) &&
			       git_tree_entry_filemode(entry) != GIT_FILEMODE_LINK &&
			       git_tree_entry_filemode(entry) != GIT_FILEMODE_COMMIT;
	}
	return true;
}

int repo_has_file(struct repo *repo, const char *commit, const char *path, bool *answer,
		  struct error *err)
{
	owned(git_tree) tree = NULL;
	owned(git_tree_entry) entry = NULL;

	if (tree_load_at(repo, commit, ".", &tree, err) < 0)
		return -1;

	int code = git_tree_entry_bypath(&entry, tree, path);

	if (code < 0 && code != GIT_ENOTFOUND)
		return error_git(err, "cannot look for '%s' in commit %.7s", path, commit);
	*answer = code == 0 && git_tree_entry_type(entry) == GIT_OBJECT_BLOB;
	return 0;
}
