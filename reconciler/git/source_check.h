/* What a source may hold. An executor and `paddock validate` both decide that here. */
#pragma once

#include "git/lfs_pointer.h"
#include "git/repo_source.h"

/*
 * The most that one source may hold, with its submodules and its LFS objects, counting a repeated
 * subtree each time.
 */
enum { SOURCE_ENTRIES_MAX = 500000, SOURCE_FILE_MIB_MAX = 512, SOURCE_TOTAL_MIB_MAX = 4096 };

struct source_contents {
	uint64_t entries;
	struct map lfs_objects; /* lfs_object_name() -> struct lfs_object; none is empty */
};

enum source_check_depth {
	CHECK_FILES,
	CHECK_DIRECTORIES, /* reads no file, so it misses sizes, links' targets and pointers */
};

/*
 * Walks the source and writes nothing. A name that is unsafe or given twice, a link without a
 * target, a submodule without a URL, a malformed LFS pointer or a source past the limits is
 * FAULT_INPUT.
 */
int repo_source_check(struct repo *repo, const struct repo_source *source,
		      enum source_check_depth depth, struct source_contents *contents,
		      struct error *err);
void source_contents_release(struct source_contents *contents);
