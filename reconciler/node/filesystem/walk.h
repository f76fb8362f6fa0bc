/* Walking a tree that a stack wrote and may still be writing, by the rules of base/tree.h. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/strings.h"

/* Bounds the time and the memory that a tree can cost, even one that grows for ever. */
enum { WALK_ENTRIES_MAX = 5000000 };

struct walk_entry {
	const char *name;
	size_t depth; /* 1 for what is in the top directory */
	int handle;   /* opened with O_PATH, so it stays the file that `status` describes */
	struct stat status;
};

struct walk {
	const struct strings *only; /* paths below the top; NULL for everything */
	/* Called for a directory before its contents. Returns -1 with errno set to fail. */
	int (*visit)(void *context, const struct walk_entry *entry);
	void *context;

	bool left_out;	/* `only` excluded something */
	bool disturbed; /* something vanished or moved, so not everything was visited */
};

/* Handles any depth with a fixed number of descriptors. It skips mount points. */
int walk_tree(struct walk *walk, int top, struct error *err);

/* Replaces an open directory with the one above it; -1 with errno set. */
int walk_up(int *directory);
/* Likewise, with one in it. */
int walk_down(int *directory, const char *name);
