/* The limits on size that span the spec files of a commit or a work tree. */
#pragma once

#include "source/spec_file.h"

/*
 * Adds a file that has just been read to the total of those before it. Once that passes the limit,
 * it fails with FAULT_INPUT, and the caller must read no further file.
 */
int size_limits_count_file(struct spec_size *total, const struct spec_file *file,
			   struct error *err);

/*
 * Replaces each file whose stacks are too large by one that declares nothing and has that problem.
 * The smallest files are counted first, so that a huge one does not get the others refused.
 */
void size_limits_apply(struct spec_files *files);
