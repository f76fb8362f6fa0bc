/* A stack's source: the directory of a commit that it sees at /src. */
#pragma once

#include "git/repo.h"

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
