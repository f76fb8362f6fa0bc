/*
 * Helpers for libgit2 that the files of this folder share. Nothing outside the folder includes
 * this.
 */
#pragma once

#include <git2.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/strings.h"

/* No tree is followed further down than this. */
enum { TREE_DEPTH_MAX = 100 };

struct repo {
	git_repository *git;
	git_odb *objects;
	struct batch *batch; /* of a repository that has been claimed; `objects` owns it */
	struct map mirrors;  /* name -> struct repo, for each that mirror_open() has opened */
};

DEFINE_OWNED_AS(git_blob, git_blob, git_blob_free)
DEFINE_OWNED_AS(git_commit, git_commit, git_commit_free)
DEFINE_OWNED_AS(git_index, git_index, git_index_free)
DEFINE_OWNED_AS(git_object, git_object, git_object_free)
DEFINE_OWNED_AS(git_reference, git_reference, git_reference_free)
DEFINE_OWNED_AS(git_revwalk, git_revwalk, git_revwalk_free)
DEFINE_OWNED_AS(git_tree, git_tree, git_tree_free)
DEFINE_OWNED_AS(git_tree_entry, git_tree_entry, git_tree_entry_free)

/* Starts libgit2 at the first call. That takes milliseconds, so it waits until it is needed. */
int library_start(struct error *err);

/* (err, format, ...): fills in a FAULT_TRANSIENT whose text ends in libgit2's last message. */
#define error_git(...) (error_fill_git(__VA_ARGS__), error_result())
void error_fill_git(struct error *err, const char *format, ...) PRINTF_LIKE(2);

char *id_format(const git_oid *id);
int id_parse(const char *text, git_oid *id, struct error *err);

int commit_load(struct repo *repo, const char *id, git_commit **out, struct error *err);
/* The size of an object, found without unpacking it. */
int object_size(struct repo *repo, const git_oid *id, size_t *size, struct error *err);
int tree_load(struct repo *repo, const git_oid *id, git_tree **out, struct error *err);
/* A directory of a commit; "." is the top. Anything else at that path is FAULT_INPUT. */
int tree_load_at(struct repo *repo, const char *commit, const char *directory, git_tree **out,
		 struct error *err);
/* The path of an entry of a directory, where "." is the top. */
char *tree_path(const char *directory, const char *name);
