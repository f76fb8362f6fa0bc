/*
 * Measuring whether a stack's data fits on a volume of another size, and as a copy on the host's
 * disk.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strings.h"

struct space {
	int64_t bytes, files;
};

/* What a tree takes up. `only` is as in walk.h. */
int space_measure_paths(const char *directory, const struct strings *only, struct space *used,
			struct error *err);
/* What the files on a disk take up, without the services' changes to their images. */
int space_measure(const char *disk, struct space *used, struct error *err);
/* What is free on the file system of a path: for a stack, or with `reserved` for root. */
int space_find_free(const char *path, bool reserved, struct space *free_space, struct error *err);

/*
 * Sets the error for data that does not fit into `room`, which is what a volume of size `cap`
 * holds.
 */
int space_refuse_cap(struct space used, struct space room, int64_t cap, struct error *err);
/* Fails if the host's file system at `path` lacks room for a copy of so many bytes. */
int space_require_on_host(const char *path, int64_t bytes, struct error *err);

/* True if a copy within the file system of that path is a reflink, and so takes no room. */
bool space_is_shared_by_copies(const char *path);
/* For messages. */
double megabytes(int64_t bytes);

/* True if the file system of a path has next to no room left, in bytes or in files. */
bool space_is_exhausted(const char *path);
/* After a failure to write at `path`: if the host's disk is full, adds that to the error. */
int space_blame_host(const char *path, struct error *err);
