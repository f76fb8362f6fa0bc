#include "git/commit.h"

#include <string.h>

#include "base/text.h"
#include "git/library.h"

DEFINE_OWNED_AS(git_signature, git_signature, git_signature_free)
DEFINE_OWNED_AS(git_treebuilder, git_treebuilder, git_treebuilder_free)
#define scoped_git_buf __attribute__((cleanup(git_buf_dispose))) git_buf

/*
 * Reads the parents from the commit's own text, where they follow its tree. From version 1.7,
 * libgit2's list of them obeys the clone's grafts and shallow marks, which no signature covers.
 */
static void read_parents(const git_commit *loaded, struct commit *commit)
{
	const char *line_end = strchr(git_commit_raw_header(loaded), '\n');
	const char *text = NULL;
	git_oid id;

	while (line_end && (text = text_after(line_end, "\nparent ")) &&
	       git_oid_fromstrn(&id, text, GIT_OID_HEXSZ) == 0) {
		if (commit->parent_count++ == 0)
			commit->parent = id_format(&id);
		line_end = strchr(text, '\n');
	}
}

int commit_read(struct repo *repo, const char *id, struct commit *commit, struct error *err)
{
	owned(git_commit) loaded = NULL;

	if (commit_load(repo, id, &loaded, err) < 0)
		return -1;
	*commit = (struct commit){
		.id = text_copy(id),
		.time = git_commit_time(loaded),
		.message = text_copy(git_commit_message(loaded)),
	};
	read_parents(loaded, commit);
	return 0;
}

void commit_release(struct commit *commit)
{
	free(commit->id);
	free(commit->parent);
	free(commit->message);
	*commit = (struct commit){ 0 };
}

int commit_signature(struct repo *repo, const char *id, char **signature, struct buffer *content,
		     struct error *err)
{
	scoped_git_buf armour = { 0 };
	scoped_git_buf bytes = { 0 };
	git_oid parsed;

	if (id_parse(id, &parsed, err) < 0)
		return -1;

	int code = git_commit_extract_signature(&armour, &bytes, repo->git, &parsed, NULL);

	if (code == GIT_ENOTFOUND && git_odb_exists(repo->objects, &parsed))
		return error_set(err, FAULT_MISSING, "commit %s is not signed", id);
	if (code < 0)
		return error_git(err, "cannot read commit %s", id);
	*signature = text_slice(armour.ptr, armour.size);
	buffer_add(content, bytes.ptr, bytes.size);
	return 0;
}

int repo_author(struct repo *repo, const char *commit, char **address, struct error *err)
{
	owned(git_commit) loaded = NULL;

	if (commit_load(repo, commit, &loaded, err) < 0)
		return -1;
	*address = text_copy(git_commit_author(loaded)->email);
	return 0;
}

/* A run of sorted changes whose paths share their first `skip` bytes: one directory's. */
struct edits {
	const struct pair *items;
	size_t count, skip;
};

static int edit_tree(struct repo *repo, const git_oid *base, struct edits edits,
		     git_treebuilder **out, struct error *err);

/* A NULL id removes the entry, if it is there. */
static int put_entry(git_treebuilder *builder, const char *name, const git_oid *id,
		     git_filemode_t mode, struct error *err)
{
	if (!id && !git_treebuilder_get(builder, name))
		return 0;
	if ((id ? git_treebuilder_insert(NULL, builder, name, id, mode) :
		  git_treebuilder_remove(builder, name)) < 0)
		return error_git(err, "cannot store '%s'", name);
	return 0;
}

static int edit_file(struct repo *repo, git_treebuilder *builder, const char *name,
		     const char *contents, struct error *err)
{
	git_oid id;

	if (contents && git_blob_create_from_buffer(&id, repo->git, contents, strlen(contents)) < 0)
		return error_git(err, "cannot store '%s'", name);
	return put_entry(builder, name, contents ? &id : NULL, GIT_FILEMODE_BLOB, err);
}

static int edit_directory(struct repo *repo, git_treebuilder *builder, const char *name,
			  struct edits edits, struct error *err)
{
	const git_tree_entry *entry = git_treebuilder_get(builder, name);
	owned(git_treebuilder) below = NULL;
	git_oid id;

	if (edit_tree(repo, entry ? git_tree_entry_id(entry) : NULL, edits, &below, err) < 0)
		return -1;
	if (git_treebuilder_entrycount(below) == 0)
		return put_entry(builder, name, NULL, GIT_FILEMODE_TREE, err);
	if (git_treebuilder_write(&id, below) < 0)
		return error_git(err, "cannot store '%s'", name);
	return put_entry(builder, name, &id, GIT_FILEMODE_TREE, err);
}

/* Only the directories that a change lies in are read and written again. */
static int edit_tree(struct repo *repo, const git_oid *base, struct edits edits,
		     git_treebuilder **out, struct error *err)
{
	owned(git_tree) tree = NULL;

	if (base && tree_load(repo, base, &tree, err) < 0)
		return -1;
	if (git_treebuilder_new(out, repo->git, tree) < 0)
		return error_git(err, "cannot edit a tree");
	for (size_t at = 0; at < edits.count;) {
		const struct pair *first = &edits.items[at];
		const char *rest = first->key + edits.skip;
		size_t length = strcspn(rest, "/");
		owned(char) name = text_slice(rest, length);
		struct edits run = { .items = first, .count = 1, .skip = edits.skip + length + 1 };

		while (rest[length] && at + run.count < edits.count &&
		       strncmp(first[run.count].key, first->key, run.skip) == 0)
			run.count++;
		if ((rest[length] ? edit_directory(repo, *out, name, run, err) :
				    edit_file(repo, *out, name, first->value, err)) < 0)
			return -1;
		at += run.count;
	}
	return 0;
}

static int write_edited(struct repo *repo, const git_commit *parent, const struct pairs *changes,
			git_oid *tree, struct error *err)
{
	struct edits edits = { .items = changes->items, .count = changes->count };
	owned(git_treebuilder) builder = NULL;

	if (edit_tree(repo, parent ? git_commit_tree_id(parent) : NULL, edits, &builder, err) < 0)
		return -1;
	return git_treebuilder_write(tree, builder) < 0 ? error_git(err, "cannot store a tree") : 0;
}

int commit_write_merged_tree(struct repo *repo, const char *ours, const char *theirs, char **tree,
			     struct error *err)
{
	owned(git_commit) one = NULL;
	owned(git_commit) other = NULL;
	owned(git_index) index = NULL;
	git_oid id;

	if (commit_load(repo, ours, &one, err) < 0 || commit_load(repo, theirs, &other, err) < 0)
		return -1;
	if (git_merge_commits(&index, repo->git, one, other, NULL) < 0 ||
	    git_index_write_tree_to(&id, index, repo->git) < 0)
		return error_git(err, "cannot store a merge");
	*tree = id_format(&id);
	return 0;
}

int commit_compose(struct repo *repo, const struct commit_draft *draft, char **content,
		   struct error *err)
{
	owned(git_commit) parent = NULL;
	owned(git_commit) merged = NULL;
	owned(git_tree) tree = NULL;
	owned(git_signature) author = NULL;
	scoped_git_buf text = { 0 };
	git_oid id;

	if ((draft->parent && commit_load(repo, draft->parent, &parent, err) < 0) ||
	    (draft->merged && commit_load(repo, draft->merged, &merged, err) < 0) ||
	    (merged ? id_parse(draft->merged_tree, &id, err) :
		      write_edited(repo, parent, draft->changes, &id, err)) < 0)
		return -1;
	if (git_tree_lookup(&tree, repo->git, &id) < 0 ||
	    git_signature_new(&author, draft->name, draft->address, draft->time, 0) < 0 ||
	    git_commit_create_buffer(&text, repo->git, author, author, NULL, draft->message, tree,
				     (parent ? 1U : 0) + (merged ? 1U : 0),
				     (const git_commit *[]){ parent, merged }) < 0)
		return error_git(err, "cannot make a commit");
	*content = text_slice(text.ptr, text.size);
	return 0;
}

int commit_write(struct repo *repo, const char *content, const char *signature, char **id,
		 struct error *err)
{
	git_oid written;

	if (git_commit_create_with_signature(&written, repo->git, content, signature, NULL) < 0)
		return error_git(err, "cannot write a commit");
	*id = id_format(&written);
	return 0;
}
