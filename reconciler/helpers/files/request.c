#include "helpers/files/request.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "base/strings.h"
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

enum status request_parse(const char *bytes, size_t size, struct request *request)
{
	size_t length = 0;

	size = MIN(size, (size_t)REQUEST_SIZE_MAX);
	if (!memmem(bytes, size, "\n\r\n", 3) && !memmem(bytes, size, "\n\n", 2))
		return size == REQUEST_SIZE_MAX ? STATUS_TOO_LARGE : STATUS_INCOMPLETE;

	/* The newline found above ends this walk. No header changes the answer. */
	while (bytes[length] >= ' ' && bytes[length] <= '~')
		length++;
	if (bytes[length + (bytes[length] == '\r')] != '\n')
		return STATUS_BAD_REQUEST;
	request->line = text_slice(bytes, length);
	return parse_line(request);
}

void request_release(struct request *request)
{
	free(request->line);
	free(request->path);
	free(request->query);
}
