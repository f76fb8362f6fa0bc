#include "git/merge.h"

#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>
#include <limits.h>

#include "base/text.h"
#include "git/disjoint_merge.h"
#include "git/library.h"
#include "git/source_check.h"

struct comparison {
	struct repo *repo;
	const struct pairs *directories;
	bool differs;
};

static bool leads_to_any(const char *path, const struct pairs *directories)
{
	list_each (directory, directories) {
		const char *rest = text_after(directory->key, path);

		if (rest && *rest == '/')
			return true;
	}
	return false;
}

/* Leaves NULL for what is absent or no directory. */
static int load_below(struct repo *repo, const git_tree_entry *entry, git_tree **out,
		      struct error *err)
{
	if (!entry || git_tree_entry_type(entry) != GIT_OBJECT_TREE)
		return 0;
	return tree_load(repo, git_tree_entry_id(entry), out, err);
}

/* Looks for entries of `tree` that `other`, which may be NULL, lacks or has in another version. */
static int compare(struct comparison *comparison, const git_tree *tree, const git_tree *other,
		   const char *directory, struct error *err)
{
	for (size_t i = 0; tree && i < git_tree_entrycount(tree) && !comparison->differs; i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		const char *name = git_tree_entry_name(entry);
		const git_tree_entry *match = other ? git_tree_entry_byname(other, name) : NULL;

		if (match && git_oid_equal(git_tree_entry_id(entry), git_tree_entry_id(match)) &&
		    git_tree_entry_filemode(entry) == git_tree_entry_filemode(match))
			continue;

		owned(char) path = tree_path(directory, name);
		owned(git_tree) below = NULL;
		owned(git_tree) other_below = NULL;

		/* A directory may lie in a submodule, whose trees are not in this repository. */
		if (pairs_get(comparison->directories, path) ||
		    (git_tree_entry_type(entry) == GIT_OBJECT_COMMIT &&
		     leads_to_any(path, comparison->directories)))
			comparison->differs = true;
		else if (leads_to_any(path, comparison->directories) &&
			 (load_below(comparison->repo, entry, &below, err) < 0 ||
			  load_below(comparison->repo, match, &other_below, err) < 0 ||
			  compare(comparison, below, other_below, path, err) < 0))
			return -1;
	}
	return 0;
}

int repo_differs_in(struct repo *repo, const char *before, const char *after,
		    const struct pairs *directories, bool *answer, struct error *err)
{
	struct comparison comparison = { repo, directories };
	owned(git_tree) older = NULL;
	owned(git_tree) newer = NULL;

	if (tree_load_at(repo, before, ".", &older, err) < 0 ||
	    tree_load_at(repo, after, ".", &newer, err) < 0)
		return -1;
	comparison.differs = pairs_get(directories, ".") &&
			     !git_oid_equal(git_tree_id(older), git_tree_id(newer));
	if (compare(&comparison, older, newer, ".", err) < 0 ||
	    compare(&comparison, newer, older, ".", err) < 0)
		return -1;
	*answer = comparison.differs;
	return 0;
}

/* libgit2 would visit every one of the billions of files that a few small trees can stand for. */
static int check_size(struct repo *repo, const git_tree *tree, unsigned depth, size_t *seen,
		      struct error *err)
{
	*seen += git_tree_entrycount(tree);
	if (*seen > SOURCE_ENTRIES_MAX || depth > TREE_DEPTH_MAX)
		return error_set(err, FAULT_INPUT, "it has more than %d entries or %d levels",
				 SOURCE_ENTRIES_MAX, TREE_DEPTH_MAX);
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		owned(git_tree) below = NULL;

		if (load_below(repo, git_tree_entry_byindex(tree, i), &below, err) < 0 ||
		    (below && check_size(repo, below, depth + 1, seen, err) < 0))
			return -1;
	}
	return 0;
}

/* Objects are written to the store with the highest priority, which here is memory. */
static int open_scratch(struct repo *repo, struct repo **out, struct error *err)
{
	git_odb_backend *memory = NULL;

	if (repo_open_own(git_repository_path(repo->git), out, err) < 0)
		return -1;
	if (git_mempack_new(&memory) < 0)
		return error_git(err, "cannot make room for a merge");
	if (git_odb_add_backend((*out)->objects, memory, INT_MAX / 2) == 0)
		return 0;
	memory->free(memory);
	return error_git(err, "cannot make room for a merge");
}

static int commit_tree(struct merge *merge, const git_oid *tree_id, const git_commit *theirs,
		       struct error *err)
{
	const git_signature *author = git_commit_author(theirs);
	owned(git_tree) tree = NULL;
	git_oid id;

	if (git_tree_lookup(&tree, merge->repo->git, tree_id) < 0 ||
	    git_commit_create(&id, merge->repo->git, NULL, author, author, NULL, "Merge\n", tree, 0,
			      NULL) < 0)
		return error_git(err, "cannot put the merge together");
	merge->commit = id_format(&id);
	return 0;
}

/* libgit2's merge follows renames and merges lines, but it lists every file of three commits. */
static int merge_all_files(struct repo *repo, const git_commit *ours, const git_commit *theirs,
			   git_oid *tree, bool *merged, struct error *err)
{
	git_merge_options options = GIT_MERGE_OPTIONS_INIT;
	owned(git_index) index = NULL;

	if (git_merge_commits(&index, repo->git, ours, theirs, &options) < 0)
		return error_git(err, "cannot merge commit %.7s",
				 git_oid_tostr_s(git_commit_id(theirs)));
	*merged = !git_index_has_conflicts(index);
	if (*merged && git_index_write_tree_to(tree, index, repo->git) < 0)
		return error_git(err, "cannot put the merge together");
	return 0;
}

int repo_merge(struct repo *repo, const char *ours, const char *theirs, struct merge *merge,
	       struct error *err)
{
	owned(git_commit) one = NULL;
	owned(git_commit) other = NULL;
	owned(git_tree) tree = NULL;
	size_t seen = 0;
	bool merged = false;
	git_oid id;

	if (tree_load_at(repo, theirs, ".", &tree, err) < 0 ||
	    check_size(repo, tree, 0, &seen, err) < 0)
		return error_wrap(err, "cannot merge commit %.7s", theirs);
	if (open_scratch(repo, &merge->repo, err) < 0 ||
	    commit_load(merge->repo, ours, &one, err) < 0 ||
	    commit_load(merge->repo, theirs, &other, err) < 0)
		return -1;
	if (disjoint_merge(merge->repo, one, other, &id, &merged, err) < 0 ||
	    (!merged && merge_all_files(merge->repo, one, other, &id, &merged, err) < 0))
		return -1;
	return merged ? commit_tree(merge, &id, other, err) : 0;
}

void merge_release(struct merge *merge)
{
	repo_free(merge->repo);
	free(merge->commit);
	*merge = (struct merge){ 0 };
}
