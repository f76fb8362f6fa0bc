/*
 * The files of a transcript. Each entry is one line:
 *
 *	{"digest":"DIGEST","entry":ENTRY}
 *
 * ENTRY is as json_canonical() writes it. DIGEST is the SHA-256 of the digest before it followed by
 * ENTRY, so the last one stands for all entries and their order. Each entry has a random nonce.
 * Without it, a reader of the trail, who sees consecutive digests, could check a guess at a
 * command.
 */
#pragma once

#include "transcript/transcript.h"

/* What precedes the first entry's digest. */
#define DIGEST_OF_NOTHING "0000000000000000000000000000000000000000000000000000000000000000"

/* Both members point into the text that was split. */
struct line {
	const char *digest; /* 64 digits, with no NUL after them */
	const char *entry;
	size_t entry_size;
};

/* The text includes its newline. Returns false if it does not have the form of a line. */
bool line_split(const char *text, size_t size, struct line *line);
/* The digest that the line has if it is the one after `before`, for the caller to free. */
char *line_digest(const struct line *line, const char *before);
bool line_has_digest(const struct line *line, const char *digest);

/*
 * Gives the entry its index and its nonce, writes it, and advances the transcript. After a failure
 * the file and the transcript are as they were. The line is not durable yet.
 */
int lines_append(const char *data_dir, struct transcript *transcript, json_t *entry,
		 struct error *err);
/*
 * Lines are written before their commits. This removes those whose commits a crash has prevented,
 * and leaves any other difference from the trail for a reader to find.
 */
int lines_drop_uncommitted(const char *data_dir, const struct transcript *transcript,
			   struct error *err);
