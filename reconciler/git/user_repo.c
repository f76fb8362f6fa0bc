#include "git/user_repo.h"

#include <git2/sys/mempack.h>
#include <string.h>

#include "base/text.h"
#include "git/cat_file.h"
#include "git/user_git.h"

enum { BEFORE_EVERY_BACKEND = 1000 };

#define NOBODY "paddock <paddock> 0 +0000"

static int open_through_git(struct user_repo *repo, struct error *err)
{
	if (library_start(err) < 0)
		return -1;

	owned(repo) objects = xalloc(sizeof(*objects));

	if (git_odb_new(&objects->objects) < 0 ||
	    git_repository_wrap_odb(&objects->git, objects->objects) < 0)
		return error_git(err, "cannot open the repository");
	if (cat_file_attach(objects->objects, &repo->reader, err) < 0)
		return -1;
	repo->objects = take(objects);
	return 0;
}

int user_repo_open(struct user_repo *repo, struct error *err)
{
	scoped(error) refusal = { 0 };
	owned(char) directory = NULL;

	if (user_git_ask((const char *[]){ "rev-parse", "--git-dir", NULL }, &directory,
			 &refusal) == 0)
		return open_through_git(repo, err);
	/*
	 * git refuses another user's repository, whose configuration could name programs for it to
	 * run. libgit2 runs none, so it may read that one.
	 */
	if (repo_open(".", &repo->objects, err) == 0)
		return 0;
	if (err->kind == FAULT_MISSING)
		return -1;
	error_set(err, refusal.kind, "cannot open the repository: %s", refusal.text);
	err->hint = take(refusal.hint);
	return -1;
}

void user_repo_release(struct user_repo *repo)
{
	repo_free(repo->objects);
	*repo = (struct user_repo){ 0 };
}

bool user_repo_is_partial(const struct user_repo *repo)
{
	const char *arguments[] = { "config", "--get-regexp",
				    "^(extensions\\.partialclone|remote\\..*\\.promisor)$", NULL };
	scoped(error) unset = { 0 };
	owned(char) settings = NULL;

	return repo->reader && user_git_ask(arguments, &settings, &unset) == 0;
}

int user_repo_resolve(struct user_repo *repo, const char *revision, char **commit,
		      struct error *err)
{
	owned(char) named = NULL;
	owned(char) peeled = NULL;

	if (!repo->reader)
		return repo_resolve(repo->objects, revision, commit, err);
	if (cat_file_resolve(repo->reader, revision, &named, err) < 0)
		return -1;

	/* In a second step, since a revision such as ":/text" would swallow the suffix. */
	owned(char) as_commit = text_format("%s^{commit}", named);

	if (cat_file_resolve(repo->reader, as_commit, &peeled, err) < 0)
		return err->kind != FAULT_MISSING ?
			       -1 :
			       error_set(err, FAULT_INPUT, "'%s' is not a commit", revision);
	*commit = cat_file_short_id(repo->reader, peeled);
	return 0;
}

int user_repo_list_refs(struct user_repo *repo, const char *prefix, struct pairs *refs,
			struct error *err)
{
	const char *arguments[] = { "for-each-ref", "--format=%(refname) %(objectname)", prefix,
				    NULL };
	owned(char) listing = NULL;
	scoped(strings) words = { 0 };

	if (!repo->reader)
		return repo_list_refs(repo->objects, prefix, refs, err);
	if (user_git_ask(arguments, &listing, err) < 0)
		return error_wrap(err, "cannot list '%s'", prefix);
	strings_split(&words, listing, " \n");
	for (size_t i = 0; i + 1 < words.count; i += 2) {
		const char *name = text_after(words.items[i], prefix);
		owned(char) id = cat_file_short_id(repo->reader, words.items[i + 1]);

		if (name)
			pairs_set(refs, name, id);
	}
	return 0;
}

const char *user_repo_whole_id(const struct user_repo *repo, const char *id)
{
	return repo->reader ? cat_file_whole_id(repo->reader, id) : id;
}

int user_repo_staged_commit(struct user_repo *repo, char **commit, struct error *err)
{
	git_odb *objects = repo->objects->objects;
	git_odb_backend *memory = NULL;
	owned(char) tree = NULL;
	git_oid id;

	if (user_git_ask((const char *[]){ "write-tree", NULL }, &tree, err) < 0)
		return error_wrap(err, "cannot read what is staged");
	if (repo->reader)
		text_move(&tree, cat_file_short_id(repo->reader, tree));

	owned(char) text = text_format("tree %s\nauthor " NOBODY "\ncommitter " NOBODY "\n\n",
				       tree);

	if (git_mempack_new(&memory) < 0 ||
	    git_odb_add_backend(objects, memory, BEFORE_EVERY_BACKEND) < 0 ||
	    git_odb_write(&id, objects, text, strlen(text), GIT_OBJECT_COMMIT) < 0)
		return error_git(err, "cannot read what is staged");
	*commit = id_format(&id);
	return 0;
}
