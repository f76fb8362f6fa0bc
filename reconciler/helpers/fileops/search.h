/* Finds the lines of text files that match a regular expression. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

struct search_query {
	const char *pattern; /* as base/pattern.h takes it */
	/*
	 * Which files to read. Without a slash it is compared with their names, and otherwise with
	 * their paths below the top. Empty is all.
	 */
	const char *glob;
	uint64_t limit;
};

int search_run(const char *path, const struct search_query *query, struct buffer *answer,
	       struct error *err);
