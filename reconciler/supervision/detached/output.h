/*
 * The file that keeps a detached command's output. It never grows: it has a header, the first bytes
 * of the output for the transcript, and a ring with the latest. An offset counts from the start of
 * the whole output.
 *
 * Each call locks the file while it copies. The functions return -1 with errno set.
 */
#pragma once

#include "base/head_tail.h"

enum {
	OUTPUT_HEAD_AT = 4 << 10,
	OUTPUT_RING_AT = 12 << 10,
	OUTPUT_RING_SIZE = 1 << 20,
	OUTPUT_FILE_SIZE = OUTPUT_RING_AT + OUTPUT_RING_SIZE,
};

/* The header: the offset of the oldest byte in the ring, and the size of the whole output. */
struct output_range {
	uint64_t start, end;
};

/*
 * Appends at most OUTPUT_RING_SIZE bytes. There is one writer, whose `range` starts zeroed. Bytes
 * that cannot be written count as dropped, with all before them.
 */
void output_file_add(int file, struct output_range *range, const char *bytes, size_t size);

struct output_page {
	struct buffer bytes;
	uint64_t dropped; /* between the offset that was asked for and `bytes` */
	uint64_t next;	  /* the offset after `bytes` */
	uint64_t size;	  /* of the whole output so far */
};

/* Gives at most `limit` bytes from the offset on. Past the end, the page is empty. */
int output_file_read(int file, uint64_t offset, size_t limit, struct output_page *page);
void output_page_release(struct output_page *page);
int output_file_summarise(int file, struct head_tail *summary);
