#include "spec/yaml/encoding.h"

#include <iconv.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

/* Goes by the byte-order mark, or by the zero bytes around a first character that is ASCII. */
static const char *detect_wide_encoding(const char *bytes, size_t size)
{
	if (size >= 4 && memcmp(bytes, "\xff\xfe\0\0", 4) == 0)
		return "UTF-32LE";
	if (size >= 4 && memcmp(bytes, "\0\0\xfe\xff", 4) == 0)
		return "UTF-32BE";
	if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1])))
		return "UTF-16LE";
	if (size >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1])))
		return "UTF-16BE";
	return NULL;
}

static bool convert(const char *encoding, const char *bytes, size_t size, struct buffer *into)
{
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return false;

	size_t room = 2 * size;
	owned(char) converted = xalloc(room);
	char *in = (char *)bytes, *out = converted;
	bool whole = iconv(converter, &in, &size, &out, &room) != (size_t)-1;

	iconv_close(converter);
	buffer_add(into, converted, (size_t)(out - converted));
	return whole;
}

/* Moves past one character, which must be valid UTF-8. */
static void step(struct cursor *cursor)
{
	const char *rest = cursor->rest;

	if (rest[0] == '\n' || (rest[0] == '\r' && rest[1] != '\n'))
		cursor->at = (struct position){ cursor->at.line + 1, 1 };
	else
		cursor->at.column++;
	cursor->rest += text_character_length(rest);
}

static unsigned code_point(const char *at, size_t length)
{
	unsigned code = (unsigned char)at[0] & (length == 1 ? 0x7fU : 0x7fU >> length);

	for (size_t i = 1; i < length; i++)
		code = code << 6 | ((unsigned char)at[i] & 0x3fU);
	return code;
}

/* U+0085, U+2028 and U+2029 end a comment for the parser, but not in most editors. */
static bool is_forbidden(unsigned code)
{
	if (code == '\t' || code == '\n' || code == '\r')
		return false;
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
	       code == 0xfeff || code == 0xfffe || code == 0xffff;
}

static int check_characters(const char *text, const char *end, struct report *report)
{
	for (struct cursor cursor = encoding_cursor(text); cursor.rest < end; step(&cursor)) {
		size_t length = text_character_length(cursor.rest);

		if (length == 0) {
			report_at(report, cursor.at, "byte 0x%02x is not UTF-8",
				  (unsigned char)*cursor.rest);
			return report_hint(report, "save the file as UTF-8");
		}

		unsigned code = code_point(cursor.rest, length);

		if (is_forbidden(code)) {
			report_at(report, cursor.at, "invisible character U+%04X is not allowed",
				  code);
			return report_hint(report,
					   "delete it, or write \\u%04X within double quotes",
					   code);
		}
		/* No spec needs one, and libyaml takes quadratic time over many. */
		if (cursor.at.column == 1 && text_after(cursor.rest, "%TAG")) {
			report_at(report, cursor.at, "%%TAG directives are not supported");
			return report_hint(report, "delete the line");
		}
	}
	return 0;
}

/* The value of the escape \uXXXX that starts here, or 0. */
static unsigned json_escape(const char *at)
{
	if (!text_after(at, "\\u") || strspn(at + 2, "0123456789abcdefABCDEF") < 4)
		return 0;

	owned(char) digits = text_slice(at + 2, 4);

	return (unsigned)strtoul(digits, NULL, 16);
}

/*
 * JSON escapes a character past U+FFFF as a surrogate pair, which libyaml refuses.
 * This writes each pair as YAML would, for as long as the text looks like JSON.
 */
static char *join_surrogates(const char *text)
{
	const size_t escape_size = strlen("\\uXXXX");
	struct buffer joined = { 0 };
	bool quoted = false;

	while (*text && (quoted || strchr("\"{}[]:, \t\r\n+-.0123456789Eaeflnrstu", *text))) {
		unsigned high = json_escape(text);
		unsigned low = high >> 10 == 0xd800 >> 10 ? json_escape(text + escape_size) : 0;
		size_t length = text[0] == '\\' && text[1] ? 2 : 1;

		if (low >> 10 == 0xdc00 >> 10) {
			buffer_printf(&joined, "\\U%08x",
				      0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff));
			length = 2 * escape_size;
		} else {
			buffer_add(&joined, text, length);
		}
		quoted ^= *text == '"';
		text += length;
	}
	buffer_add_text(&joined, text);
	return buffer_take(&joined);
}

char *encoding_decode(const char *bytes, size_t size, struct report *report)
{
	const char *encoding = detect_wide_encoding(bytes, size);
	scoped(buffer) text = { 0 };

	if (!encoding) {
		buffer_add(&text, bytes, size);
	} else if (!convert(encoding, bytes, size, &text)) {
		report_at(report, (struct position){ 1, 1 },
			  "the file starts as %s, but cannot be read as that", encoding);
		report_hint(report, "save the file as UTF-8");
		return NULL;
	}
	if (text_after(buffer_text(&text), BYTE_ORDER_MARK))
		buffer_consume(&text, strlen(BYTE_ORDER_MARK));
	if (check_characters(buffer_text(&text), buffer_text(&text) + text.size, report) < 0)
		return NULL;

	const char *first = buffer_text(&text) + strspn(buffer_text(&text), " \r\n");

	return *first == '{' ? join_surrogates(text.data) : buffer_take(&text);
}

bool encoding_has_typographic_quote(const char *text, size_t size)
{
	static const char *const quotes[] = { "\u2018", "\u2019", "\u201c", "\u201d", "\u201e" };

	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++)
		if (memmem(text, size, quotes[i], strlen(quotes[i])))
			return true;
	return false;
}

struct cursor encoding_cursor(const char *text)
{
	return (struct cursor){ text, { 1, 1 } };
}

const char *encoding_seek(struct cursor *cursor, struct position to)
{
	while (*cursor->rest && (cursor->at.line < to.line ||
				 (cursor->at.line == to.line && cursor->at.column < to.column)))
		step(cursor);
	return cursor->rest;
}
