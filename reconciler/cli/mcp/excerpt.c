#include "cli/mcp/excerpt.h"

#include <string.h>

#include "base/json_bytes.h"
#include "base/text.h"

/* The length of the character that starts here, or 0 if there is none within `left`. */
static size_t character_length(const char *at, size_t left)
{
	size_t length = *at ? text_character_length(at) : 0;

	return length <= left ? length : 0;
}

/* Moves a position back to the start of the character that it is in. */
static size_t start_of_character(const char *bytes, size_t at)
{
	for (int i = 1; i < TEXT_CHARACTER_MAX && at > 0 && text_continues_character(bytes[at]);
	     i++)
		at--;
	return at;
}

bool excerpt_is_text(const char *bytes, size_t size)
{
	for (size_t at = 0, length = 0; at < size; at += length)
		if ((length = character_length(bytes + at, size - at)) == 0)
			return false;
	return true;
}

size_t excerpt_fit(const char *bytes, size_t size, size_t max)
{
	if (size <= max)
		return size;

	const char *newline = memrchr(bytes, '\n', max);

	return newline ? (size_t)(newline + 1 - bytes) : start_of_character(bytes, max);
}

size_t excerpt_skip(const char *bytes, size_t size, size_t max)
{
	if (size <= max)
		return 0;

	const char *newline = memchr(bytes + size - max - 1, '\n', max);

	return newline ? (size_t)(newline + 1 - bytes) :
			 start_of_character(bytes, size - max + TEXT_CHARACTER_MAX - 1);
}

void excerpt_add(struct buffer *text, const char *bytes, size_t size)
{
	for (size_t at = 0; at < size;) {
		size_t length = character_length(bytes + at, size - at);

		if (length > 0)
			buffer_add(text, bytes + at, length);
		else
			buffer_printf(text, "\\x%02x", (unsigned char)bytes[at]);
		at += MAX(length, 1);
	}
}

void excerpt_add_ends(struct buffer *text, const char *bytes, size_t size, size_t max,
		      const char *advice)
{
	if (size <= max) {
		excerpt_add(text, bytes, size);
		return;
	}

	size_t head_end = start_of_character(bytes, max / 2);
	size_t tail_start = start_of_character(bytes, size - max / 2);

	excerpt_add(text, bytes, head_end);
	buffer_printf(text, "\n[%zu bytes are left out; %s]\n", tail_start - head_end, advice);
	excerpt_add(text, bytes + tail_start, size - tail_start);
}

void excerpt_add_member(struct buffer *text, const json_t *object, const char *key)
{
	scoped(error) ignored = { 0 };
	scoped(buffer) bytes = { 0 };

	json_get_bytes(object, key, &bytes, &ignored);
	excerpt_add(text, bytes.data, bytes.size);
}
