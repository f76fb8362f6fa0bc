/* Listing and reading the files of a commit. */
#pragma once

#include "git/repo.h"

enum repo_file_kind { REPO_FILE, REPO_LINK, REPO_SUBMODULE };

struct repo_files {
	struct repo_file {
		char *path; /* from the top of the repository */
		char *id;
		enum repo_file_kind kind;
	} * items;
	size_t count;
};

/* Adds everything below a directory of a commit ("." is the top), sorted by path. */
int repo_list_files(struct repo *repo, const char *commit, const char *directory,
		    struct repo_files *files, struct error *err);
void repo_files_release(struct repo_files *files);
/* A blob larger than `limit` is FAULT_INPUT, and is not read. */
int repo_read_blob(struct repo *repo, const char *id, size_t limit, struct buffer *into,
		   struct error *err);
/* The same for the file at a path of a commit. */
int repo_read_file(struct repo *repo, const char *commit, const char *path, size_t limit,
		   struct buffer *into, struct error *err);
/* Whether the commit has a file or a link at that path. */
int repo_has_file(struct repo *repo, const char *commit, const char *path, bool *answer,
		  struct error *err);
/* True if nothing is at that path, and no link or submodule is on the way to it. */
bool repo_lacks_path(struct repo *repo, const char *commit, const char *path);
