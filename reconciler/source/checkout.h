/* Specs as loose files: in a work tree, or outside Git altogether. */
#pragma once

#include "model/desired.h"

/* Spec files that share a top: the directory that their `source` paths start from. */
struct checkout {
	char *top;	      /* absolute */
	struct strings files; /* absolute */
};

struct checkouts {
	struct checkout *items;
	size_t count;
};

/*
 * The top for a directory, to be freed: the nearest one, itself included, that has
 * `stacks/` or `.git`. Without one it is the directory itself.
 */
char *checkout_find_top(const char *directory);

/*
 * Adds the spec files that a path stands for: a file, a directory of specs, or a
 * top, which stands for its `stacks/`.
 */
int checkouts_add(struct checkouts *checkouts, const char *path, struct error *err);
void checkouts_release(struct checkouts *checkouts);

/*
 * As source_read_commit(), except that a source's id says nothing of its contents.
 * Files are named from the top, or with `absolute` in full. A parent or a template that is not
 * among the files is looked for in the top's `stacks/`. The files' warnings are added to
 * `warnings`.
 */
int checkout_read(const struct checkout *checkout, bool absolute, struct desired **out,
		  struct problems *warnings, struct error *err);
