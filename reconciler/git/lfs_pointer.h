/* The small files that Git LFS commits in place of large ones. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { LFS_POINTER_MAX = 1023, LFS_OID_LENGTH = 64 };

struct lfs_pointer {
	char oid[LFS_OID_LENGTH + 1]; /* the SHA-256 of the contents */
	uint64_t size;
};

/* Whether a file is meant as a pointer: it is small, and has a pointer's first line. */
bool lfs_is_pointer(const char *bytes, size_t size);
/* For such a file. A malformed one is FAULT_INPUT, and the error names `path`. */
int lfs_pointer_parse(const char *bytes, size_t size, const char *path, struct lfs_pointer *pointer,
		      struct error *err);
/* The caller frees it. */
char *lfs_pointer_format(const struct lfs_pointer *pointer);

/* What a pointer stands for. */
struct lfs_object {
	struct lfs_pointer pointer;
	char *repo; /* which of the host's `repos` has the pointer; NULL is the main one */
	char *path; /* of a file with that pointer */
};

void lfs_object_free(struct lfs_object *object);
/*
 * The name of an object's file, for the caller to free. It includes the repository, so that a
 * pointer in one never finds what was fetched from another.
 */
char *lfs_object_name(const char *repo, const struct lfs_pointer *pointer);
