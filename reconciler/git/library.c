#include "git/library.h"

#include <string.h>

#include "base/text.h"

#define KILOBYTES(count) ((size_t)(count) << 10)
/* Room for a directory of some 100,000 entries. A larger tree is made to exhaust memory. */
#define TREE_SIZE_MAX KILOBYTES(8192)

static bool configure(void)
{
	static const int levels[] = { GIT_CONFIG_LEVEL_SYSTEM, GIT_CONFIG_LEVEL_XDG,
				      GIT_CONFIG_LEVEL_GLOBAL };
	/* A sparse checkout has this one, and it changes nothing about objects or refs. */
	const char *extensions[] = { "worktreeconfig" };

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if (git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, levels[i], "") < 0)
			return false;
	/* Any owner will do: Paddock runs nothing that a repository's configuration names. */
	return git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0) == 0 &&
	       git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, ARRAY_SIZE(extensions)) == 0 &&
	       git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1) == 0 &&
	       git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)KILOBYTES(256)) == 0 &&
	       git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, KILOBYTES(512)) == 0 &&
	       git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, KILOBYTES(2048)) == 0 &&
	       git_libgit2_opts(GIT_OPT_SET_MWINDOW_FILE_LIMIT, (size_t)32) == 0;
}

int library_start(struct error *err)
{
	static bool started;

	if (!started && (git_libgit2_init() < 0 || !configure()))
		return error_git(err, "cannot start libgit2");
	started = true;
	return 0;
}

void error_fill_git(struct error *err, const char *format, ...)
{
	owned(char) text = TEXT_FROM_ARGUMENTS(format);
	const git_error *last = git_error_last();

	error_fill(err, FAULT_TRANSIENT, "%s: %s", text, last ? last->message : "libgit2 failed");
}

char *id_format(const git_oid *id)
{
	return text_copy(git_oid_tostr_s(id));
}

int id_parse(const char *text, git_oid *id, struct error *err)
{
	if (!text || strlen(text) != GIT_OID_HEXSZ || git_oid_fromstr(id, text) < 0)
		return error_set(err, FAULT_INPUT, "'%s' is not an object id", text ? text : "");
	return 0;
}

int commit_load(struct repo *repo, const char *id, git_commit **out, struct error *err)
{
	git_oid parsed;

	if (id_parse(id, &parsed, err) < 0)
		return -1;

	int code = git_commit_lookup(out, repo->git, &parsed);

	if (code == GIT_ENOTFOUND)
		return error_set(err, FAULT_MISSING, "there is no commit %s", id);
	return code < 0 ? error_git(err, "cannot read commit %s", id) : 0;
}

/*
 * An object that a commit names and the repository lacks is damage. It is never
 * FAULT_MISSING, which a caller would take for a file that is not there.
 */
int object_size(struct repo *repo, const git_oid *id, size_t *size, struct error *err)
{
	git_object_t type = GIT_OBJECT_INVALID;

	if (git_odb_read_header(size, &type, repo->objects, id) < 0)
		return error_git(err, "cannot read object %s", git_oid_tostr_s(id));
	return 0;
}

int tree_load(struct repo *repo, const git_oid *id, git_tree **out, struct error *err)
{
	size_t size = 0;

	if (object_size(repo, id, &size, err) < 0)
		return -1;
	if (size > TREE_SIZE_MAX)
		return error_set(err, FAULT_INPUT, "tree %s is larger than %zu bytes",
				 git_oid_tostr_s(id), TREE_SIZE_MAX);
	if (git_tree_lookup(out, repo->git, id) < 0)
		return error_git(err, "cannot read tree %s", git_oid_tostr_s(id));
	return 0;
}

static const char *describe(const git_tree_entry *entry)
{
	if (git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK)
		return "a symbolic link";
	return git_tree_entry_type(entry) == GIT_OBJECT_COMMIT ? "a submodule" : "a file";
}

int tree_load_at(struct repo *repo, const char *commit, const char *directory, git_tree **out,
		 struct error *err)
{
	scoped(strings) names = { 0 };
	owned(git_commit) loaded = NULL;
	owned(git_tree) tree = NULL;
	owned(char) path = text_copy(".");

	if (commit_load(repo, commit, &loaded, err) < 0 ||
	    tree_load(repo, git_commit_tree_id(loaded), &tree, err) < 0)
		return -1;
	strings_split(&names, directory, "/");
	list_each (name, &names) {
		if (text_equal(*name, "."))
			continue;

		owned(git_tree) parent = take(tree);
		const git_tree_entry *entry = git_tree_entry_byname(parent, *name);

		text_move(&path, tree_path(path, *name));
		if (!entry)
			return error_set(err, FAULT_MISSING, "commit %.7s has no directory '%s'",
					 commit, directory);
		if (git_tree_entry_type(entry) != GIT_OBJECT_TREE)
			return error_set(err, FAULT_INPUT, "'%s' is %s, not a directory", path,
					 describe(entry));
		if (tree_load(repo, git_tree_entry_id(entry), &tree, err) < 0)
			return -1;
	}
	*out = take(tree);
	return 0;
}

char *tree_path(const char *directory, const char *name)
{
	return text_equal(directory, ".") ? text_copy(name) : text_format("%s/%s", directory, name);
}
