/* Visits the files below a directory, and lists them. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "helpers/fileops/answer.h"

struct walk_entry {
	const char *path;  /* it starts with the path that is walked, unless that is "." */
	const char *below; /* the rest of it */
	struct stat status;
};

struct walk {
	uint64_t depth; /* 1 is only what the directory itself holds */
	void (*visit)(const struct walk_entry *entry, struct results *results, void *context);
	void *context;
};

/*
 * Goes level by level, so that one large directory such as node_modules cannot use up the results
 * before its neighbours are seen. It enters no `.git` and follows no link, other than `path`
 * itself. If that is no directory, it is the only entry. The walk stops once the results are
 * truncated.
 */
int walk_run(const char *path, const struct walk *walk, struct results *results, struct error *err);

int walk_list(const char *path, uint64_t depth, uint64_t limit, struct buffer *answer,
	      struct error *err);
