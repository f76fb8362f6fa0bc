/*
 * The repository that a command is run in, as opposed to the reconciler's own. Stock git reads it,
 * so that whatever git can read works here too: SHA-256, reftable, a partial clone, a sparse or
 * split index, and the objects of a push that a hook is asked about.
 */
#pragma once

#include "git/repo.h"

struct user_repo {
	/* For reading commits, by the ids that the functions below give. It may have no refs. */
	struct repo *objects;
	struct cat_file *reader; /* NULL if libgit2 reads the repository itself */
};

/* Opens the repository that git would use here. Outside any, it is FAULT_MISSING. */
int user_repo_open(struct user_repo *repo, struct error *err);
void user_repo_release(struct user_repo *repo);

/* Whether git would fetch a file that is read, as it does in a partial clone. */
bool user_repo_is_partial(const struct user_repo *repo);

/* As repo_resolve() and repo_list_refs(). A SHA-256 id is cut to the length of a SHA-1 id. */
int user_repo_resolve(struct user_repo *repo, const char *revision, char **commit,
		      struct error *err);
int user_repo_list_refs(struct user_repo *repo, const char *prefix, struct pairs *refs,
			struct error *err);
/* Such an id as git writes it. The result holds until the next read. */
const char *user_repo_whole_id(const struct user_repo *repo, const char *id);

/* What `git commit` would commit now, as a commit that lives only as long as `repo`. */
int user_repo_staged_commit(struct user_repo *repo, char **commit, struct error *err);
