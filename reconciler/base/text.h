/* Helpers for NUL-terminated text. The caller frees whatever is returned as `char *`. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "base/memory.h"

/* Returns a copy of the text, or NULL for NULL. */
char *text_copy(const char *text);
char *text_slice(const char *start, size_t length) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *text_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));

/* Inside a printf-like function: its formatted arguments. */
#define TEXT_FROM_ARGUMENTS(format) \
	({ \
		va_list arguments_; \
		va_start(arguments_, format); \
		char *text_ = text_vformat(format, arguments_); \
		va_end(arguments_); \
		text_; \
	})

/*
 * Both free what `*slot` held. text_set() stores a copy; text_move() takes ownership of the text.
 */
void text_set(char **slot, const char *text);
void text_move(char **slot, char *text);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* Some editors start a UTF-8 file with this. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* What follows the mark, or the whole text if it has none. */
const char *text_after_byte_order_mark(const char *text);
bool text_ends_with(const char *text, const char *suffix);
/* Puts ASCII letters in lower case, in place. Takes NULL. */
void text_lower(char *text);
/* Cuts trailing white space in place. */
void text_trim_end(char *text);

/* Parses text that is only decimal digits. Returns false for other text, or a value above `max`. */
bool text_to_number(const char *text, uint64_t max, uint64_t *number);
/* The position of the text among `count` names, or -1. */
int text_index(const char *text, const char *const *names, size_t count);
/* The name that the word most likely misspells, or NULL. */
const char *text_closest(const char *word, const char *const *names, size_t count);

/* The most bytes that a UTF-8 character has. */
enum { TEXT_CHARACTER_MAX = 4 };

/* Tells whether the byte is one of a UTF-8 character's, but not its first. */
static inline bool text_continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The length of the UTF-8 character that starts here, or 0 if it is malformed. */
size_t text_character_length(const char *text);
/*
 * Makes untrusted text safe for one line of a terminal, a commit or a JSON string: control
 * characters and malformed UTF-8 become \n, \t or \xNN.
 */
char *text_one_line(const char *text) __attribute__((returns_nonnull));

/* The text as one segment of a URL's path, or as one value of its query. */
char *text_url_escape(const char *text);

char *text_hex(const void *bytes, size_t size) __attribute__((returns_nonnull));
/* Tells whether the text is one or more lower-case hexadecimal digits. NULL is not. */
bool text_is_hex(const char *text);

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}
