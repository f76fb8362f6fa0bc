/*
 * Reading a Git repository. Ids are hexadecimal text, and text that a function
 * hands out is the caller's to free. What does not exist is FAULT_MISSING.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/strings.h"

struct repo;

/* Opening the first repository does this too. It takes some 20 ms, since libgit2 reads every CA. */
int repo_start_library(struct error *err);

/* Opens the repository that `path` is, or is inside. */
int repo_open(const char *path, struct repo **out, struct error *err);
/* Opens the reconciler's own repository for reading: that very path, and none around it. */
int repo_open_own(const char *path, struct repo **out, struct error *err);
/*
 * Opens the reconciler's own bare repository, creating it if need be, and clears
 * the locks that a crash left. Only for the holder of the data directory's lock.
 */
int repo_claim(const char *path, struct repo **out, struct error *err);
/* Only creates a bare repository and clears its locks, as repo_claim() does. */
int repo_prepare(const char *path, mode_t mode, struct error *err);
/* Makes durable the objects that were written to a claimed repository. A failure loses none. */
int repo_flush(struct repo *repo, struct error *err);
/*
 * Opens a claimed repository again, in place. libgit2 keeps every pack that it
 * has seen, with its descriptor and its cache, even after git has deleted the file.
 */
int repo_forget_old_packs(struct repo *repo, struct error *err);
void repo_free(struct repo *repo);
DEFINE_OWNED(repo)

/* The commit that a ref, an id or any other revision names. */
int repo_resolve(struct repo *repo, const char *revision, char **commit, struct error *err);

/* Whether there is an object with that id. It is not read. */
bool repo_has_object(struct repo *repo, const char *id);

/* False for a name that Git refuses, or that could pass for an option. */
bool repo_is_branch_name(const char *name);
/* The id in the ref of that full name, or NULL if there is no such ref. */
int repo_get_ref(struct repo *repo, const char *name, char **commit, struct error *err);
/* Adds each ref below the prefix: the rest of its name, and its id. */
int repo_list_refs(struct repo *repo, const char *prefix, struct pairs *refs, struct error *err);
/* A NULL commit deletes the ref. */
int repo_set_ref(struct repo *repo, const char *name, const char *commit, struct error *err);
/* Moves a ref only if it holds `expected`; with NULL, only if it does not exist. */
int repo_swap_ref(struct repo *repo, const char *name, const char *expected, const char *commit,
		  struct error *err);
