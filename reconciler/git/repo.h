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

/* Opens the repository that `path` is, or is inside. */
int repo_open(const char *path, struct repo **out, struct error *err);
/* Opens the reconciler's own repository for reading: that very path, and none around it. */
int repo_open_own(const char *path, struct repo **out, struct error *err);
/*
 * Opens the reconciler's own bare repository, creating it if need be, and clears
 * the locks that a crash left. Only for the holder of the data directory's lock.
 */
int repo_claim(const char *path, struct repo **out, struct error *err);
/* Makes durable the objects that were written to a claimed repository. A failure loses none. */
int repo_settle(struct repo *repo, struct error *err);
/*
 * Opens a claimed repository again, in place. libgit2 keeps every pack that it
 * has seen, with its descriptor and its cache, even after git has deleted the file.
 */
int repo_forget_old_packs(struct repo *repo, struct error *err);
void repo_free(struct repo *repo);
DEFINE_OWNED(repo)

/* The top of the work tree, or NULL for a bare repository. */
const char *repo_work_tree(const struct repo *repo);

/* The commit that a ref, an id or any other revision names. */
int repo_resolve(struct repo *repo, const char *revision, char **commit, struct error *err);
/* The author's address, as the commit claims it. */
int repo_author(struct repo *repo, const char *commit, char **address, struct error *err);
/* A commit counts as its own ancestor. */
int repo_is_ancestor(struct repo *repo, const char *ancestor, const char *commit, bool *answer,
		     struct error *err);

/*
 * Adds to `unmerged` those of the branches (name -> commit) that are not ancestors of `commit`.
 * It walks the history once, however many branches there are. Like `git branch --no-merged`, it
 * trusts commit dates to end the walk, so dates that run backwards can make it list a merged
 * branch. It never leaves out an unmerged one.
 */
int repo_list_unmerged(struct repo *repo, const struct pairs *branches, const char *commit,
		       struct pairs *unmerged, struct error *err);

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

/* A directory of a commit as a stack gets it. */
struct repo_source {
	const char *commit;
	const char *directory;
	const char *left_out; /* the specs' directory: editing a spec must not change a source */
};

/*
 * An id that changes exactly when the source's contents do. Writes nothing.
 * A path that is a file, a link or a submodule is FAULT_INPUT.
 */
int repo_source_id(struct repo *repo, const struct repo_source *source, char **id,
		   struct error *err);

/* The most that one source may hold, counting a repeated subtree each time. */
enum { SOURCE_ENTRIES_MAX = 500000, SOURCE_FILE_MIB_MAX = 512, SOURCE_TOTAL_MIB_MAX = 4096 };

/*
 * Writes the source, byte for byte and durably, into an empty directory that nobody
 * else can reach, and gives all of it to `owner`. The tree's author is not trusted:
 * no link is followed, and a submodule, a Git LFS pointer, a name that is unsafe or
 * given twice, or a source past the limits is FAULT_INPUT. After a failure the
 * caller removes the directory.
 */
int repo_source_write(struct repo *repo, const struct repo_source *source, int directory,
		      uid_t owner, struct error *err);
