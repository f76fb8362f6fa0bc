/*
 * A module is one commit that a source takes files from: the source's own, or a submodule's. All
 * paths here are from the top of the source's own repository. Private to this folder.
 */
#pragma once

#include "git/library.h"
#include "git/repo_source.h"

/* For one source, counting a repeated submodule each time. */
enum { SUBMODULES_MAX = 256, SUBMODULE_LEVELS_MAX = 10 };

struct module {
	struct repo *repo; /* borrowed; NULL for a submodule that is not entered */
	char *name;	   /* among the host's `repos`; NULL is the main repository */
	char *commit;
	char *path; /* where its top is */
	git_tree *top;
	struct pairs urls; /* from its .gitmodules: a path within it -> URL */
	unsigned level;
};

void module_release(struct module *module);

/* Opens the submodule that `outer` has at a path. One that .gitmodules lacks is FAULT_INPUT. */
int module_enter(const struct repo_source *source, const struct module *outer, const char *path,
		 const git_oid *commit, struct module *inner, struct error *err);
/* Adds one to the submodules that a walk has met. Too many are FAULT_INPUT. */
int module_count(unsigned *count, struct error *err);

/* A source's directory, in the innermost module that has it. */
struct source_root {
	struct module module;
	git_tree *tree;	      /* NULL if that module is not entered */
	const char *left_out; /* the path to skip within it, or NULL */
};

/* A directory that is not there is FAULT_MISSING. A file or a link in its place is FAULT_INPUT. */
int source_root_open(struct repo *repo, const struct repo_source *source, struct source_root *root,
		     struct error *err);
void source_root_release(struct source_root *root);
/* The source's directory from the top of that module. It points into the source. */
const char *source_root_directory(const struct source_root *root, const struct repo_source *source);

/*
 * Enters each submodule below the root, at any level. It looks only where .gitmodules says there
 * is one, so its cost does not depend on the size of the source.
 */
int source_root_find_submodules(const struct source_root *root, const struct repo_source *source,
				struct error *err);
