/*
 * The mirrors of the host's `repos`. Each is a bare repository of its own, in the directory
 * MIRRORS_DIRECTORY of the reconciler's repository, with the remote's branches and tags under their
 * own names. So one repository's objects are never found under another's name, and a fetch costs
 * the same however many others there are.
 */
#pragma once

#include "git/repo.h"

#define MIRRORS_DIRECTORY "repos"

/* `repository` is the path of the reconciler's. A NULL name stands for that one itself. */
char *mirror_path(const char *repository, const char *name);
/* Creates the mirror at that path if need be, and clears the locks that a killed git has left. */
int mirror_prepare(const char *path, struct error *err);
/* False also if it cannot be read. */
bool mirror_has_branches(const char *path);
/* The mirror is borrowed: `repo` keeps it open. A NULL name gives `repo` itself. */
int mirror_open(struct repo *repo, const char *name, struct repo **out, struct error *err);

/* What a `ref` of a spec names. */
struct mirror_head {
	char *object; /* an annotated tag, or else the commit */
	char *commit;
};

/*
 * Finds a branch, a tag, or a commit that one of them has. FAULT_MISSING if there is none, and
 * FAULT_INPUT if the name is ambiguous.
 */
int mirror_find_head(struct repo *mirror, const char *ref, struct mirror_head *head,
		     struct error *err);
void mirror_head_release(struct mirror_head *head);

/* FAULT_MISSING unless a branch or a tag has the commit with that whole id. */
int mirror_require_commit(struct repo *mirror, const char *commit, struct error *err);
