/* Reads, writes and edits one regular file. A symbolic link stands for what it leads to. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"

/* Returns a descriptor for reading, or -1. It refuses any other kind of file, and never waits. */
int contents_open(const char *path, struct stat *status, struct error *err);
/* The size of text without the part of a UTF-8 character at its end. Other bytes keep theirs. */
size_t contents_whole_characters(const struct buffer *bytes);

int contents_read(const char *path, uint64_t offset, size_t limit, struct buffer *answer,
		  struct error *err);
/* Makes missing directories. */
int contents_write(const char *path, const struct buffer *bytes, struct error *err);

struct edit {
	struct buffer old, new;
	bool all; /* without it, `old` must occur exactly once */
};

int contents_edit(const char *path, const struct edit *edit, struct buffer *answer,
		  struct error *err);
