#include "git/disjoint_merge.h"

enum side { BASE, OURS, THEIRS, SIDE_COUNT };

struct merger {
	struct repo *repo;
	bool gave_up;
};

/* One directory, as each side has it. */
struct directory {
	git_tree *trees[SIDE_COUNT];
	git_treebuilder *result; /* starts as ours */
};

static void directory_release(struct directory *directory)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		git_tree_free(directory->trees[side]);
	git_treebuilder_free(directory->result);
}

static bool is_same(const git_tree_entry *a, const git_tree_entry *b)
{
	if (!a || !b)
		return a == b;
	return git_oid_equal(git_tree_entry_id(a), git_tree_entry_id(b)) &&
	       git_tree_entry_filemode(a) == git_tree_entry_filemode(b);
}

/* A NULL id removes the entry. What libgit2 refuses here is left for the full merge to explain. */
static void put(struct merger *merger, struct directory *directory, const char *name,
		const git_oid *id, git_filemode_t mode)
{
	if ((id ? git_treebuilder_insert(NULL, directory->result, name, id, mode) :
		  git_treebuilder_remove(directory->result, name)) < 0)
		merger->gave_up = true;
}

static int merge_trees(struct merger *merger, const git_oid *const ids[SIDE_COUNT], git_oid *result,
		       struct error *err);

static int merge_entry(struct merger *merger, struct directory *directory, const char *name,
		       struct error *err)
{
	const git_tree_entry *entries[SIDE_COUNT];
	const git_oid *ids[SIDE_COUNT];
	git_oid merged;

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		entries[side] = git_tree_entry_byname(directory->trees[side], name);
		ids[side] = entries[side] ? git_tree_entry_id(entries[side]) : NULL;
	}
	if (is_same(entries[BASE], entries[THEIRS]))
		return 0;
	if (is_same(entries[BASE], entries[OURS])) {
		put(merger, directory, name, ids[THEIRS],
		    entries[THEIRS] ? git_tree_entry_filemode(entries[THEIRS]) : 0);
		return 0;
	}
	/* Even the same change on both sides can conflict: each may have renamed the file. */
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (!entries[side] || git_tree_entry_type(entries[side]) != GIT_OBJECT_TREE)
			merger->gave_up = true;
	if (merger->gave_up)
		return 0;
	if (merge_trees(merger, ids, &merged, err) < 0)
		return -1;
	if (!merger->gave_up)
		put(merger, directory, name, &merged, GIT_FILEMODE_TREE);
	return 0;
}

/* Merges the entries that one side has. Those of the base that theirs has too are done already. */
static int merge_entries(struct merger *merger, struct directory *directory, enum side side,
			 struct error *err)
{
	const git_tree *tree = directory->trees[side];

	for (size_t i = 0; i < git_tree_entrycount(tree) && !merger->gave_up; i++) {
		const char *name = git_tree_entry_name(git_tree_entry_byindex(tree, i));

		if (side == BASE && git_tree_entry_byname(directory->trees[THEIRS], name))
			continue;
		if (merge_entry(merger, directory, name, err) < 0)
			return -1;
	}
	return 0;
}

static int merge_trees(struct merger *merger, const git_oid *const ids[SIDE_COUNT], git_oid *result,
		       struct error *err)
{
	scoped(directory) directory = { 0 };

	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (tree_load(merger->repo, ids[side], &directory.trees[side], err) < 0)
			return -1;
	if (git_treebuilder_new(&directory.result, merger->repo->git, directory.trees[OURS]) < 0)
		return error_git(err, "cannot put the merge together");
	if (merge_entries(merger, &directory, THEIRS, err) < 0 ||
	    merge_entries(merger, &directory, BASE, err) < 0)
		return -1;
	/* Git keeps no empty directory. That is rare enough to leave to the full merge. */
	if (git_treebuilder_entrycount(directory.result) == 0)
		merger->gave_up = true;
	if (!merger->gave_up && git_treebuilder_write(result, directory.result) < 0)
		return error_git(err, "cannot put the merge together");
	return 0;
}

int disjoint_merge(struct repo *repo, const git_commit *ours, const git_commit *theirs,
		   git_oid *tree, bool *merged, struct error *err)
{
	struct merger merger = { repo };
	owned(git_commit) base = NULL;
	git_oidarray bases = { 0 };

	*merged = false;
	if (git_merge_bases(&bases, repo->git, git_commit_id(ours), git_commit_id(theirs)) == 0 &&
	    bases.count == 1)
		git_commit_lookup(&base, repo->git, &bases.ids[0]);
	git_oidarray_dispose(&bases);
	if (!base)
		return 0;

	const git_oid *const ids[] = { [BASE] = git_commit_tree_id(base),
				       [OURS] = git_commit_tree_id(ours),
				       [THEIRS] = git_commit_tree_id(theirs) };

	if (merge_trees(&merger, ids, tree, err) < 0)
		return -1;
	*merged = !merger.gave_up;
	return 0;
}
