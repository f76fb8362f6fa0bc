/* The difference between two commits, as text for people to read. */
#pragma once

#include "git/repo.h"

/*
 * Adds what `git diff FROM TO` prints, but only names a file that is binary or very large. Bytes
 * that are not UTF-8 become U+FFFD. If the text would pass `limit` bytes, it ends with the last
 * line that fits, and `truncated` is set.
 */
int diff_text_add(struct repo *repo, const char *from, const char *to, size_t limit,
		  struct buffer *text, bool *truncated, struct error *err);
