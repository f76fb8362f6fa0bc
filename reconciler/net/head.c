#include "net/head.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

size_t head_size(const char *bytes, size_t size)
{
	for (size_t i = 1; i < size; i++)
		if (bytes[i] == '\n' &&
		    (bytes[i - 1] == '\n' || (i > 1 && memcmp(bytes + i - 2, "\n\r", 2) == 0)))
			return i + 1;
	return 0;
}

bool head_is_token(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
			return false;
	return *text != '\0';
}

static bool is_plain(const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		bool ending = bytes[i] == '\n' ||
			      (bytes[i] == '\r' && i + 1 < size && bytes[i + 1] == '\n');

		if (iscntrl((unsigned char)bytes[i]) && bytes[i] != '\t' && !ending)
			return false;
	}
	return true;
}

static bool add_field(struct head *head, const char *line)
{
	const char *colon = strchr(line, ':');

	if (!colon)
		return false;

	struct head_field field = { text_slice(line, (size_t)(colon - line)),
				    text_copy(colon + 1 + strspn(colon + 1, " \t")) };

	text_trim_end(field.value);
	*list_add(&head->fields) = field;
	return head_is_token(field.name);
}

bool head_parse(const char *bytes, size_t size, struct head *head)
{
	if (size > HEAD_MAX || !is_plain(bytes, size))
		return false;

	owned(char) text = text_slice(bytes, size);
	scoped(strings) lines = { 0 };

	strings_split(&lines, text, "\r\n");
	if (lines.count == 0 || lines.count - 1 > HEAD_FIELDS_MAX)
		return false;
	head->first_line = text_copy(lines.items[0]);
	for (size_t i = 1; i < lines.count; i++)
		if (!add_field(head, lines.items[i]))
			return false;
	return true;
}

void head_release(struct head *head)
{
	list_each (field, &head->fields) {
		free(field->name);
		free(field->value);
	}
	free(head->fields.items);
	free(head->first_line);
	*head = (struct head){ 0 };
}

size_t head_find(const struct head *head, const char *name, const char **value)
{
	size_t count = 0;

	*value = NULL;
	list_each (field, &head->fields)
		if (strcasecmp(field->name, name) == 0) {
			*value = field->value;
			count++;
		}
	return count;
}

static bool is_among(const char *name, const struct strings *names)
{
	list_each (other, names)
		if (strcasecmp(name, *other) == 0)
			return true;
	return false;
}

void head_forward(const struct head *head, struct buffer *into)
{
	scoped(strings) dropped = { 0 };
	scoped(strings) framing = { 0 };

	/*
	 * A body is passed on as it comes, so what marks its end stays, whatever Connection says.
	 */
	strings_add_many(&framing, "Content-Length", "Transfer-Encoding");
	strings_add_many(&dropped, "Host", "Connection", "Keep-Alive", "TE", "Upgrade",
			 "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection");
	list_each (field, &head->fields)
		if (strcasecmp(field->name, "Connection") == 0)
			strings_split(&dropped, field->value, ", \t");
	list_each (field, &head->fields)
		if (is_among(field->name, &framing) || !is_among(field->name, &dropped))
			buffer_printf(into, "%s: %s\r\n", field->name, field->value);
}
