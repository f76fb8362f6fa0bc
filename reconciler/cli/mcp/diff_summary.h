/* A short list of what a patch changes, however many files that are. */
#pragma once

#include "base/buffer.h"

/*
 * `counts` is in the format of git's --numstat, and `is_cut` says that its end is missing. If the
 * files are too many to list, each directory at some depth gets one line.
 */
void diff_summary_add(struct buffer *text, const char *counts, bool is_cut);
