#include "git/repo.h"

#include <string.h>
#include <sys/stat.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/batch.h"
#include "git/library.h"

DEFINE_OWNED_AS(git_reference_iterator, git_reference_iterator, git_reference_iterator_free)

static int open_with(const char *path, unsigned flags, struct repo **out, struct error *err)
{
	if (library_start(err) < 0)
		return -1;

	owned(repo) repo = xalloc(sizeof(*repo));
	int code = git_repository_open_ext(&repo->git, path, flags, NULL);

	if (code == GIT_ENOTFOUND)
		return error_set(err, FAULT_MISSING, "there is no Git repository at '%s'", path);
	if (code < 0 || git_repository_odb(&repo->objects, repo->git) < 0)
		return error_git(err, "cannot open the repository at '%s'", path);
	*out = take(repo);
	return 0;
}

int repo_start_library(struct error *err)
{
	return library_start(err);
}

int repo_open(const char *path, struct repo **out, struct error *err)
{
	return open_with(path, 0, out, err);
}

int repo_open_own(const char *path, struct repo **out, struct error *err)
{
	return open_with(path,
			 GIT_REPOSITORY_OPEN_NO_SEARCH | GIT_REPOSITORY_OPEN_BARE |
				 GIT_REPOSITORY_OPEN_NO_DOTGIT,
			 out, err);
}

/*
 * Builds the repository under another name and renames it, because libgit2's own init does not
 * survive a crash.
 */
static int create(const char *path, struct error *err)
{
	static const char *const directories[] = { "objects/info", "objects/pack", "refs/heads" };
	static const char *const files[][2] = {
		{ "HEAD", "ref: refs/heads/main\n" },
		{ "config", "[core]\n\trepositoryformatversion = 0\n\tbare = true\n" },
	};
	owned(char) aside = text_format("%s.new", path);
	owned(char) parent = path_parent(path);

	if (tree_remove(aside, err) < 0 || directory_make(aside, 0700, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		owned(char) directory = text_format("%s/%s", aside, directories[i]);

		if (directory_make(directory, 0755, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		owned(char) file = text_format("%s/%s", aside, files[i][0]);

		if (file_replace_text(file, files[i][1], (struct file_options){ .durable = true },
				      err) < 0)
			return -1;
	}
	failpoint("repo.laid-out");
	if (rename(aside, path) < 0)
		return error_errno(err, "cannot create '%s'", path);
	return directory_sync(parent, err);
}

/* Locks, and the half-written objects and packs of git and libgit2. */
static bool is_leftover(const char *name, bool among_refs)
{
	return text_ends_with(name, ".lock") ||
	       (!among_refs && (text_after(name, "tmp_") || text_after(name, ".tmp-") ||
				text_equal(name, "packed-refs.new")));
}

static int clear_leftovers(const char *parent, const char *name, bool among_refs, struct error *err)
{
	owned(char) directory = text_format("%s/%s", parent, name);
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (entry, &names) {
		owned(char) path = text_format("%s/%s", directory, *entry);
		struct stat status;

		if (is_leftover(*entry, among_refs)) {
			if (tree_remove(path, err) < 0)
				return -1;
		} else if (among_refs && lstat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
			   clear_leftovers(directory, *entry, true, err) < 0) {
			return -1;
		}
	}
	return 0;
}

int repo_prepare(const char *path, mode_t mode, struct error *err)
{
	if (!file_exists(path) && create(path, err) < 0)
		return -1;
	if (chmod(path, mode) < 0)
		return error_errno(err, "cannot protect '%s'", path);
	if (clear_leftovers(path, ".", false, err) < 0 ||
	    clear_leftovers(path, "objects", false, err) < 0 ||
	    clear_leftovers(path, "objects/pack", false, err) < 0 ||
	    clear_leftovers(path, "refs", true, err) < 0)
		return -1;
	return 0;
}

int repo_claim(const char *path, struct repo **out, struct error *err)
{
	owned(repo) repo = NULL;

	if (repo_prepare(path, 0700, err) < 0 || repo_open_own(path, &repo, err) < 0 ||
	    batch_attach(repo, err) < 0)
		return -1;
	*out = take(repo);
	return 0;
}

int repo_flush(struct repo *repo, struct error *err)
{
	return repo->batch ? batch_flush(repo, err) : 0;
}

int repo_forget_old_packs(struct repo *repo, struct error *err)
{
	const struct repo old = *repo;
	owned(repo) other = NULL;

	if (repo_flush(repo, err) < 0 ||
	    repo_open_own(git_repository_path(repo->git), &other, err) < 0 ||
	    batch_attach(other, err) < 0)
		return -1;
	*repo = *other;
	*other = old;
	return 0;
}

void repo_free(struct repo *repo)
{
	if (!repo)
		return;
	map_release_with(&repo->mirrors, repo_free);
	git_odb_free(repo->objects);
	git_repository_free(repo->git);
	free(repo);
}

int repo_resolve(struct repo *repo, const char *revision, char **commit, struct error *err)
{
	owned(git_object) named = NULL;
	owned(git_object) peeled = NULL;
	int code = git_revparse_single(&named, repo->git, revision);

	if (code == GIT_ENOTFOUND || code == GIT_EINVALIDSPEC || code == GIT_EUNBORNBRANCH)
		return error_set(err, FAULT_MISSING, "there is no revision '%s'", revision);
	if (code == GIT_EAMBIGUOUS)
		return error_set(err, FAULT_INPUT, "the revision '%s' is ambiguous", revision);
	if (code < 0)
		return error_git(err, "cannot read the revision '%s'", revision);
	if (git_object_peel(&peeled, named, GIT_OBJECT_COMMIT) < 0)
		return error_set(err, FAULT_INPUT, "'%s' is not a commit", revision);
	*commit = id_format(git_object_id(peeled));
	return 0;
}

bool repo_has_object(struct repo *repo, const char *id)
{
	scoped(error) malformed = { 0 };
	git_oid parsed;

	return id_parse(id, &parsed, &malformed) == 0 &&
	       git_odb_exists(repo->objects, &parsed) == 1;
}

bool repo_is_branch_name(const char *name)
{
	scoped(error) ignored = { 0 };
	int valid = 0;

	return library_start(&ignored) == 0 && git_branch_name_is_valid(&valid, name) == 0 && valid;
}

int repo_get_ref(struct repo *repo, const char *name, char **commit, struct error *err)
{
	git_oid id;
	int code = git_reference_name_to_id(&id, repo->git, name);

	if (code < 0 && code != GIT_ENOTFOUND)
		return error_git(err, "cannot read '%s'", name);
	*commit = code == 0 ? id_format(&id) : NULL;
	return 0;
}

int repo_list_refs(struct repo *repo, const char *prefix, struct pairs *refs, struct error *err)
{
	owned(char) pattern = text_format("%s*", prefix);
	owned(git_reference_iterator) walk = NULL;
	const char *name = NULL;
	int code = git_reference_iterator_glob_new(&walk, repo->git, pattern);

	while (code == 0 && (code = git_reference_next_name(&name, walk)) == 0) {
		owned(char) id = NULL;

		if (repo_get_ref(repo, name, &id, err) < 0)
			return -1;
		if (id)
			pairs_set(refs, name + strlen(prefix), id);
	}
	return code == GIT_ITEROVER ? 0 : error_git(err, "cannot list '%s'", prefix);
}

int repo_set_ref(struct repo *repo, const char *name, const char *commit, struct error *err)
{
	owned(git_reference) ref = NULL;
	git_oid id;

	if (!commit) {
		int code = git_reference_remove(repo->git, name);

		if (code < 0 && code != GIT_ENOTFOUND)
			return error_git(err, "cannot delete '%s'", name);
		return 0;
	}
	if (id_parse(commit, &id, err) < 0)
		return -1;
	if (git_reference_create(&ref, repo->git, name, &id, true, NULL) < 0)
		return error_git(err, "cannot set '%s'", name);
	return 0;
}

int repo_swap_ref(struct repo *repo, const char *name, const char *expected, const char *commit,
		  struct error *err)
{
	owned(git_reference) ref = NULL;
	git_oid from = { 0 }, to;

	if ((expected && id_parse(expected, &from, err) < 0) || id_parse(commit, &to, err) < 0)
		return -1;

	int code = git_reference_create_matching(&ref, repo->git, name, &to, true, &from, NULL);

	if (code == GIT_EMODIFIED || code == GIT_ENOTFOUND)
		return error_set(err, FAULT_TRANSIENT, "something else has moved '%s'", name);
	return code < 0 ? error_git(err, "cannot move '%s'", name) : 0;
}
