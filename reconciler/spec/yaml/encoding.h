/* Decodes the bytes that an editor saved into text that is safe to parse. */
#pragma once

#include "spec/yaml/problem_report.h"

#define NO_BREAK_SPACE "\u00a0"

/*
 * The file as UTF-8 without a byte-order mark, for the caller to free. NULL, and
 * a problem, if it is not text, or holds a character that would make the parser
 * see something other than a reviewer does.
 */
char *encoding_decode(const char *bytes, size_t size, struct report *report);

/* Whether the first `size` bytes hold one of the quotes that a word processor puts in. */
bool encoding_has_typographic_quote(const char *text, size_t size);

/* A place in decoded text. It only moves forward, so a walk over a file takes linear time. */
struct cursor {
	const char *rest;
	struct position at;
};

struct cursor encoding_cursor(const char *text);
/* Moves to a position, or to the end of the text, and returns the text from there. */
const char *encoding_seek(struct cursor *cursor, struct position to);
