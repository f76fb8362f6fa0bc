/*
 * What a stack has changed in its copies of its sources, as a patch for `git apply` at the top
 * of the repository. It leaves out what the repository's .gitignore files do.
 *
 * Git compares inside the sandbox, as the stack's user, against the committed files that root
 * hands in. So root reads nothing that the stack wrote, and the patch is the stack's own word.
 */
#pragma once

#include "base/buffer.h"
#include "model/record.h"

enum { PATCH_MAX = 64 << 20 };

/* Blocks. A patch of more than `limit` bytes is FAULT_INPUT. */
int patch_make(const char *data_dir, const struct record *record, size_t limit,
	       struct buffer *patch, struct error *err);
