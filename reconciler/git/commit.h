/* Reading and writing single commits. */
#pragma once

#include "git/repo.h"

struct commit {
	char *id;
	char *parent; /* the first, or NULL */
	size_t parent_count;
	int64_t time; /* the committer's */
	char *message;
};

int commit_read(struct repo *repo, const char *id, struct commit *commit, struct error *err);
void commit_release(struct commit *commit);
/* The author's address, as the commit claims it. */
int repo_author(struct repo *repo, const char *commit, char **address, struct error *err);
/* The signature, unchecked, and the bytes that it is over. An unsigned commit is FAULT_MISSING. */
int commit_signature(struct repo *repo, const char *id, char **signature, struct buffer *content,
		     struct error *err);

struct commit_draft {
	const char *parent;	     /* or NULL */
	const struct pairs *changes; /* path -> contents, or NULL to remove the file */
	/* Instead of changes: a second parent, and the commit_write_merged_tree() of the two. */
	const char *merged, *merged_tree;
	const char *name, *address;
	int64_t time;
	const char *message;
};

/* Stores the tree that merging two commits gives, and gives its id. A conflict is an error. */
int commit_write_merged_tree(struct repo *repo, const char *ours, const char *theirs, char **tree,
			     struct error *err);
/* Writes the parent's tree with the changes made, and gives the text to sign. */
int commit_compose(struct repo *repo, const struct commit_draft *draft, char **content,
		   struct error *err);
/* Writes that text as a signed commit. No ref moves, and it is durable only after repo_flush(). */
int commit_write(struct repo *repo, const char *content, const char *signature, char **id,
		 struct error *err);
