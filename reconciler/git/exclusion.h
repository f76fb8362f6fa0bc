/* Reads a tree as if one path in it did not exist. Private to this folder. */
#pragma once

#include "git/library.h"

/* The part of `path` (which may be NULL) that lies strictly below the directory, or NULL. */
const char *exclusion_below(const char *path, const char *directory);

/* The id that Git would give the tree without that path, and whether anything remains of it. */
int exclusion_hash(struct repo *repo, const git_tree *tree, const char *left_out, git_oid *id,
		   bool *remains, struct error *err);

/* What remains of one entry of a tree. */
struct remainder {
	const git_tree_entry *entry; /* NULL if nothing remains */
	git_oid id;		     /* as if the excluded path had never been there */
	const char *left_out;	     /* the path still to skip below it, or NULL */
};

int exclusion_apply(struct repo *repo, const git_tree_entry *entry, const char *left_out,
		    struct remainder *remainder, struct error *err);
