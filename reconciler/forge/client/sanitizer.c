#include "forge/client/sanitizer.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
#define NUMBER_CHARACTERS "0123456789+-.eE"

enum {
	UNICODE_ESCAPE_LENGTH = 6,
	/* More than a surrogate pair, and than any number that Paddock reads. */
	LOOKAHEAD = 32,
};

/* The UTF-16 code unit of a \uXXXX escape that starts here, or -1. */
static long code_unit_at(const char *at)
{
	char digits[5] = "";

	if (!text_after(at, "\\u"))
		return -1;
	memcpy(digits, at + 2, strnlen(at + 2, 4));
	return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static bool is_high_surrogate(long unit)
{
	return unit >= 0xd800 && unit <= 0xdbff;
}

static bool is_low_surrogate(long unit)
{
	return unit >= 0xdc00 && unit <= 0xdfff;
}

/* The length of the character of a string that starts here, or 0 if jansson would refuse it. */
static size_t valid_length(const char *at)
{
	if (*at != '\\')
		return (unsigned char)*at < ' ' ? 0 : text_character_length(at);
	if (at[1] && strchr("\"\\/bfnrt", at[1]))
		return 2;

	long unit = code_unit_at(at);

	if (!is_high_surrogate(unit))
		return unit > 0 && !is_low_surrogate(unit) ? UNICODE_ESCAPE_LENGTH : 0;
	return is_low_surrogate(code_unit_at(at + UNICODE_ESCAPE_LENGTH)) ?
		       2 * UNICODE_ESCAPE_LENGTH :
		       0;
}

static void add_character(struct sanitizer *sanitizer, const char *bytes, size_t size,
			  struct buffer *out)
{
	if (size <= sanitizer->room)
		buffer_add(out, bytes, size);
	sanitizer->room -= MIN(size, sanitizer->room);
}

/* This function and the next two return how many bytes they have read. */
static size_t read_in_string(struct sanitizer *sanitizer, const char *at, struct buffer *out)
{
	size_t length = valid_length(at);

	if (*at == '"') {
		sanitizer->place = SANITIZER_OUTSIDE;
		buffer_add(out, at, 1);
	} else if (length > 0) {
		add_character(sanitizer, at, length, out);
	} else {
		add_character(sanitizer, REPLACEMENT_CHARACTER, strlen(REPLACEMENT_CHARACTER), out);
		length = code_unit_at(at) < 0 ? 1 : UNICODE_ESCAPE_LENGTH;
	}
	return length;
}

static size_t read_number(struct sanitizer *sanitizer, const char *at, struct buffer *out)
{
	size_t length = strspn(at, NUMBER_CHARACTERS);
	owned(json) number = length < LOOKAHEAD ? json_loadb(at, length, JSON_DECODE_ANY, NULL) :
						  NULL;

	if (number) {
		buffer_add(out, at, length);
	} else {
		buffer_add_text(out, "null");
		sanitizer->place = SANITIZER_IN_BAD_NUMBER;
	}
	return length;
}

static size_t read_next(struct sanitizer *sanitizer, const char *at, struct buffer *out)
{
	if (sanitizer->place == SANITIZER_IN_STRING)
		return read_in_string(sanitizer, at, out);
	if (sanitizer->place == SANITIZER_IN_BAD_NUMBER && *at && strchr(NUMBER_CHARACTERS, *at))
		return 1;
	sanitizer->place = SANITIZER_OUTSIDE;
	if (*at == '-' || (*at >= '0' && *at <= '9'))
		return read_number(sanitizer, at, out);
	if (*at == '"') {
		sanitizer->place = SANITIZER_IN_STRING;
		sanitizer->room = out->size < SANITIZER_LARGE_REPLY ? SANITIZER_STRING_MAX :
								      SANITIZER_NAME_MAX;
	}
	buffer_add(out, at, 1);
	return 1;
}

/* Reads until at most `left` bytes are pending. The buffer's final NUL ends each look ahead. */
static void read_pending(struct sanitizer *sanitizer, size_t left, struct buffer *out)
{
	size_t done = 0;

	while (sanitizer->pending.size - done > left)
		done += read_next(sanitizer, sanitizer->pending.data + done, out);
	if (done > 0)
		buffer_consume(&sanitizer->pending, done);
}

void sanitizer_add(struct sanitizer *sanitizer, const char *bytes, size_t size, struct buffer *out)
{
	buffer_add(&sanitizer->pending, bytes, size);
	read_pending(sanitizer, LOOKAHEAD, out);
}

void sanitizer_finish(struct sanitizer *sanitizer, struct buffer *out)
{
	read_pending(sanitizer, 0, out);
}

void sanitizer_release(struct sanitizer *sanitizer)
{
	buffer_release(&sanitizer->pending);
}
