#include "helpers/files/request.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/buffer.h"
#include "base/text.h"

bool path_is_hidden(const char *path)
{
	scoped(strings) parts = { 0 };

	strings_split(&parts, path, "/");
	list_each (part, &parts)
		if (**part == '.' && !text_equal(*part, ".well-known"))
			return true;
	return false;
}

static bool percent_decode(const char *text, size_t length, struct buffer *into)
{
	for (size_t i = 0; i < length; i++) {
		char byte = text[i];

		if (byte == '%') {
			if (length - i < 3 || !isxdigit((unsigned char)text[i + 1]) ||
			    !isxdigit((unsigned char)text[i + 2]))
				return false;
			byte = (char)strtol((char[]){ text[i + 1], text[i + 2], '\0' }, NULL, 16);
			i += 2;
		}
		if (byte == '\0')
			return false;
		buffer_add(into, &byte, 1);
	}
	return true;
}

static enum status parse_target(const char *target, struct request *request)
{
	scoped(buffer) decoded = { 0 };
	scoped(strings) parts = { 0 };
	size_t length = strcspn(target, "?");

	if (target[0] != '/' || !percent_decode(target, length, &decoded))
		return STATUS_BAD_REQUEST;
	/* Check after decoding, so that no encoded form of ".." gets past. */
	if (path_is_hidden(buffer_text(&decoded)))
		return STATUS_NOT_FOUND;
	strings_split(&parts, buffer_text(&decoded), "/");
	request->path = strings_join(&parts, "/");
	request->slash = target[length - 1] == '/';
	request->query = text_copy(target + length);
	return STATUS_OK;
}

static enum status parse_line(struct request *request)
{
	scoped(strings) words = { 0 };

	strings_split(&words, request->line, " ");
	if (words.count != 3 || !text_after(words.items[2], "HTTP/1."))
		return STATUS_BAD_REQUEST;
	request->head_only = text_equal(words.items[0], "HEAD");
	if (!request->head_only && !text_equal(words.items[0], "GET"))
		return STATUS_BAD_METHOD;
	return parse_target(words.items[1], request);
}

/* Whether the parameters of a media range, from the second of its parts on, include q=0. */
static bool has_zero_weight(const struct strings *parts)
{
	for (size_t i = 1; i < parts->count; i++) {
		const char *part = parts->items[i];

		if (strncasecmp(part, "q=0", 3) == 0 && part[3 + strspn(part + 3, ".0")] == '\0')
			return true;
	}
	return false;
}

static enum html_acceptance parse_accept(const char *value)
{
	scoped(strings) media_ranges = { 0 };
	bool wildcard = false;

	if (!value)
		return HTML_BY_WILDCARD;
	strings_split(&media_ranges, value, ",");
	list_each (media_range, &media_ranges) {
		scoped(strings) parts = { 0 };

		strings_split(&parts, *media_range, "; \t");
		if (parts.count == 0)
			continue;

		const char *type = parts.items[0];

		if (strcasecmp(type, "text/html") == 0)
			return has_zero_weight(&parts) ? HTML_REFUSED : HTML_BY_NAME;
		if (text_equal(type, "*/*") || strcasecmp(type, "text/*") == 0)
			wildcard |= !has_zero_weight(&parts);
	}
	return wildcard ? HTML_BY_WILDCARD : HTML_REFUSED;
}

/* Reads digits and moves past them. Returns -1 if there are none, and at most INT64_MAX. */
static int64_t read_position(const char **at)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return -1;

	int64_t position = strtoll(*at, &end, 10);

	*at = end;
	return position;
}

static struct range parse_range(const char *value)
{
	const struct range none = { RANGE_NONE };

	if (!value || strncasecmp(value, "bytes=", strlen("bytes=")) != 0)
		return none;

	const char *at = value + strlen("bytes=");
	int64_t first = read_position(&at);

	if (*at++ != '-')
		return none;

	int64_t last = read_position(&at);

	if (*at != '\0')
		return none;
	if (first < 0)
		return last < 0 ? none : (struct range){ RANGE_SUFFIX, .length = last };
	if (last < 0)
		last = INT64_MAX;
	return last < first ? none : (struct range){ RANGE_SPAN, .first = first, .last = last };
}

/* HTTP has two obsolete forms of a date, which a server must still read. */
static bool parse_date(const char *value, int64_t *date)
{
	static const char *const formats[] = { HTTP_DATE_FORMAT, "%A, %d-%b-%y %H:%M:%S GMT",
					       "%a %b %e %H:%M:%S %Y" };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct tm parts = { 0 };

		if (text_equal(strptime(value, formats[i], &parts), "")) {
			*date = timegm(&parts);
			return true;
		}
	}
	return false;
}

/* Reads up to the first item that is malformed. A tag may hold a comma. */
static void parse_tags(const char *at, struct strings *tags)
{
	if (text_equal(at, "*"))
		strings_add(tags, at);
	for (;;) {
		at += strspn(at, ", \t");

		const char *inside = text_after(at, *at == 'W' ? "W/\"" : "\"");
		const char *quote = inside ? strchr(inside, '"') : NULL;

		if (!quote)
			return;
		strings_addf(tags, "%.*s", (int)(quote + 1 - at), at);
		at = quote + 1;
	}
}

static void parse_condition(const char *value, struct condition *condition)
{
	if (!value)
		return;
	condition->present = true;
	condition->has_date = parse_date(value, &condition->date);
	parse_tags(value, &condition->tags);
}

/* The values of all the lines with this name, joined as one list; or NULL if there is none. */
static char *header_value(const struct strings *lines, const char *name)
{
	scoped(strings) values = { 0 };
	size_t length = strlen(name);

	list_each (line, lines) {
		if (strncasecmp(*line, name, length) != 0 || (*line)[length] != ':')
			continue;

		char *value = *line + length + 1;

		text_trim_end(value);
		strings_add(&values, value + strspn(value, " \t"));
	}
	return values.count > 0 ? strings_join(&values, ", ") : NULL;
}

static void parse_headers(const char *bytes, size_t size, struct request *request)
{
	const struct {
		const char *name;
		struct condition *condition;
	} conditions[] = {
		{ "If-Match", &request->if_match },
		{ "If-None-Match", &request->if_none_match },
		{ "If-Modified-Since", &request->if_modified_since },
		{ "If-Unmodified-Since", &request->if_unmodified_since },
		{ "If-Range", &request->if_range },
	};
	owned(char) text = text_slice(bytes, size);
	scoped(strings) lines = { 0 };

	strings_split(&lines, text, "\n");

	owned(char) accept = header_value(&lines, "Accept");
	owned(char) range = header_value(&lines, "Range");

	request->html = parse_accept(accept);
	request->range = parse_range(range);
	for (size_t i = 0; i < ARRAY_SIZE(conditions); i++) {
		owned(char) value = header_value(&lines, conditions[i].name);

		parse_condition(value, conditions[i].condition);
	}
}

/* The newline before the first empty line, or NULL. */
static const char *find_end(const char *bytes, size_t size)
{
	const char *strict = memmem(bytes, size, "\n\r\n", 3);
	const char *bare = memmem(bytes, size, "\n\n", 2);

	return !strict || (bare && bare < strict) ? bare : strict;
}

enum status request_parse(const char *bytes, size_t size, struct request *request)
{
	size_t length = 0;

	size = MIN(size, (size_t)REQUEST_SIZE_MAX);

	const char *end = find_end(bytes, size);

	if (!end)
		return size == REQUEST_SIZE_MAX ? STATUS_TOO_LARGE : STATUS_INCOMPLETE;

	/* The newline found above ends this walk. */
	while (bytes[length] >= ' ' && bytes[length] <= '~')
		length++;
	if (bytes[length + (bytes[length] == '\r')] != '\n')
		return STATUS_BAD_REQUEST;
	request->line = text_slice(bytes, length);

	size_t headers_size = (size_t)(end + 1 - bytes) - length;

	/* A NUL would hide the headers after it, and the answer might depend on them. */
	if (memchr(bytes + length, '\0', headers_size))
		return STATUS_BAD_REQUEST;
	parse_headers(bytes + length, headers_size, request);
	return parse_line(request);
}

void request_release(struct request *request)
{
	free(request->line);
	free(request->path);
	free(request->query);
	strings_release(&request->if_match.tags);
	strings_release(&request->if_none_match.tags);
	strings_release(&request->if_modified_since.tags);
	strings_release(&request->if_unmodified_since.tags);
	strings_release(&request->if_range.tags);
}
