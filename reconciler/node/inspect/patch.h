/*
 * What a stack has changed in its copies of its sources, as a patch for `git apply` at the top of
 * the repository. Files that the repository's .gitignore files exclude are left out, and so
 * are those of the submodules in a source.
 *
 * Git runs inside the sandbox, as the stack's user, and compares with committed files that root
 * passes in. So root reads no file that the stack wrote, and the patch is as untrusted as the
 * stack.
 */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "model/record.h"

enum { PATCH_MAX = 64 << 20 };

/* Makes the patch, which may take minutes. One of more than `limit` bytes is FAULT_INPUT. */
int patch_make(const char *data_dir, const struct record *record, size_t limit,
	       struct buffer *patch, struct error *err);

struct patch_options {
	size_t limit;
	int64_t timeout_s; /* for all of the stack's sources together */
	bool all_as_text;  /* a binary file's bytes are in it as they are */
	bool only_counts;  /* it has the lines of git's --numstat in place of the changes */
	const char *path;  /* only this file or directory, named as in the patch; or NULL */
	bool *truncated;   /* if not NULL, a patch beyond the limit is cut there, and this is set */
};

int patch_make_with(const char *data_dir, const struct record *record,
		    const struct patch_options *options, struct buffer *patch, struct error *err);

/* The API's worker. Takes {data_dir, record, path, only_counts}, and returns in a fork. */
int patch_handle(const json_t *arguments, json_t **result, struct error *err);
