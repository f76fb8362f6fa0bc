/* Parses a tar archive with libarchive. It uses no file but the descriptor that it reads. */
#pragma once

#include "archive/entry.h"

struct tar_reader {
	int fd;			 /* set by the caller, and borrowed */
	struct archive *archive; /* NULL until the first entry is asked for */
	bool input_ended;
	char input[ENTRY_CHUNK_SIZE];
};

/* An archive that ends without its end marker is an error. */
struct entry_source tar_reader_source(struct tar_reader *reader);
void tar_reader_release(struct tar_reader *reader);
