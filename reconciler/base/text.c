#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

char *text_copy(const char *text)
{
	return text ? text_slice(text, strlen(text)) : NULL;
}

char *text_slice(const char *start, size_t length)
{
	return memcpy(xalloc(length + 1), start, length);
}

char *text_vformat(const char *format, va_list arguments)
{
	char *text = NULL;

	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *text_format(const char *format, ...)
{
	return TEXT_FROM_ARGUMENTS(format);
}

void text_set(char **slot, const char *text)
{
	text_move(slot, text_copy(text));
}

void text_move(char **slot, char *text)
{
	free(*slot);
	*slot = text;
}

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_after_byte_order_mark(const char *text)
{
	const char *rest = text_after(text, BYTE_ORDER_MARK);

	return rest ? rest : text;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

void text_lower(char *text)
{
	for (; text && *text; text++)
		*text = (char)tolower((unsigned char)*text);
}

void text_trim_end(char *text)
{
	for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
		text[end - 1] = '\0';
}

bool text_to_number(const char *text, uint64_t max, uint64_t *number)
{
	uint64_t value = 0;

	if (!*text)
		return false;
	for (; *text; text++) {
		if (*text < '0' || *text > '9' || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *text - '0', &value) || value > max)
			return false;
	}
	*number = value;
	return true;
}

int text_index(const char *text, const char *const *names, size_t count)
{
	for (size_t i = 0; text && i < count; i++)
		if (text_equal(text, names[i]))
			return (int)i;
	return -1;
}

enum { WORD_MAX = 64 };

/* Counts the edits that turn one word into the other. Swapping two neighbours is one edit. */
static unsigned edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, WORD_MAX), columns = strnlen(b, WORD_MAX);
	unsigned cost[WORD_MAX + 1][WORD_MAX + 1] = { 0 };

	for (unsigned i = 0; i <= WORD_MAX; i++)
		cost[i][0] = cost[0][i] = i;
	for (size_t i = 1; i <= rows; i++) {
		for (size_t j = 1; j <= columns; j++) {
			bool differ = tolower((unsigned char)a[i - 1]) !=
				      tolower((unsigned char)b[j - 1]);
			unsigned best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

const char *text_closest(const char *word, const char *const *names, size_t count)
{
	unsigned too_far = strlen(word) <= 4 ? 2 : 3;
	const char *closest = NULL;

	for (size_t i = 0; i < count; i++) {
		unsigned distance = edit_distance(word, names[i]);

		if (distance < too_far) {
			too_far = distance;
			closest = names[i];
		}
	}
	return closest;
}

size_t text_character_length(const char *text)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;

	size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t code = bytes[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if (!text_continues_character(text[i]))
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

/*
 * True for the ASCII controls, DEL, the C1 controls (which terminals obey too), and Unicode's line
 * and paragraph separators.
 */
static bool is_control(const unsigned char *at)
{
	return at[0] < 0x20 || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0) ||
	       (at[0] == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9));
}

char *text_one_line(const char *text)
{
	/* In the worst case, every byte becomes the four characters \xNN. */
	char *line = xalloc(strlen(text) * 4 + 1);
	size_t size = 0;

	while (*text) {
		size_t length = text_character_length(text);

		if (length > 0 && !is_control((const unsigned char *)text)) {
			memcpy(line + size, text, length);
			size += length;
			text += length;
			continue;
		}
		if (*text == '\n' || *text == '\t')
			size += (size_t)snprintf(line + size, 3, "\\%c", *text == '\n' ? 'n' : 't');
		else
			size += (size_t)snprintf(line + size, 5, "\\x%02x", (unsigned char)*text);
		text++;
	}
	return xresize(line, size + 1, 1);
}

char *text_hex(const void *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	const unsigned char *in = bytes;
	char *hex = xalloc(size * 2 + 1);

	for (size_t i = 0; i < size; i++) {
		hex[2 * i] = digits[in[i] >> 4];
		hex[2 * i + 1] = digits[in[i] & 0xf];
	}
	return hex;
}

bool text_is_hex(const char *text)
{
	return text && *text && !text[strspn(text, "0123456789abcdef")];
}

char *text_url_escape(const char *text)
{
	char *escaped = xalloc(strlen("%XX") * strlen(text) + 1), *end = escaped;

	for (; *text; text++)
		if (isalnum((unsigned char)*text) || strchr("-._~", *text))
			*end++ = *text;
		else
			end += sprintf(end, "%%%02X", (unsigned char)*text);
	return escaped;
}
