/* The stacks that a branch changes: their documents, what those extend, or a source of theirs. */
#pragma once

#include "source/source.h"

struct change {
	const struct spec_file *file;
	const struct spec_document *document; /* valid, and as it is at the head */
	const struct spec_document *before;   /* at the merge base; NULL for a new stack */
};

struct changes {
	struct spec_files base, head; /* which the changes borrow from */
	struct change *items;
	size_t count;
	struct problems problems; /* of the files that changed; with any, there are no changes */
};

/*
 * Finds the changes from the commit `base` to that of the query, which must have a cache. It
 * resolves no parent, and applies none of the host's limits.
 */
int changes_read(struct repo *repo, const struct source_query *query, const char *base,
		 struct changes *changes, struct error *err);
void changes_release(struct changes *changes);
