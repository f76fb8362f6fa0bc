/*
 * What stock git knows of a user's work tree, which is named by its top. Where git cannot
 * tell, as outside a repository, a question's answer is false.
 */
#pragma once

#include "base/error.h"

/* Where git looks for the hook of that name. Absolute, and the caller's to free. */
int work_tree_hook_path(const char *top, const char *name, char **path, struct error *err);

bool work_tree_uses_sha256(const char *top);
bool work_tree_is_sparse(const char *top);

/* What a sparse checkout leaves out of the work tree at a path, although Git tracks it. */
enum left_out { LEFT_OUT_NOTHING, LEFT_OUT_FILE, LEFT_OUT_DIRECTORY };

enum left_out work_tree_left_out(const char *top, const char *path);
