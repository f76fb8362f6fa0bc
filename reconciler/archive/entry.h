/*
 * The entries of an archive, as whoever unpacks them sees them.
 *
 * In this folder FAULT_TRANSIENT means that the archive's other end has stopped. That end then has
 * the better explanation.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum { ENTRY_CHUNK_SIZE = 64 << 10 };

/* Nothing in it has been checked. The texts last until the next entry is read. */
struct tar_entry {
	const char *path;
	const char *target; /* of a symbolic link; otherwise "" */
	mode_t mode;	    /* with the bits of the type, of which a hard link has none */
	int64_t modified;
};

struct entry_source {
	/* Returns 1 with an entry, 0 at the proper end of the archive, or -1. */
	int (*next)(void *context, struct tar_entry *entry, struct error *err);
	/* Reads up to ENTRY_CHUNK_SIZE bytes of a regular file. Returns 0 at its end, or -1. */
	ssize_t (*read)(void *context, void *chunk, struct error *err);
	void *context;
};

/* The regular files that a copy had. */
struct copy_totals {
	uint64_t files, bytes;
};
