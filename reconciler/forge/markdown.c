#include "forge/markdown.h"

#include <string.h>

#include "base/text.h"

#define ELLIPSIS "..."

enum { FOREIGN_MAX = 400 };

char *markdown_shorten(const char *text, size_t limit)
{
	owned(char) line = text_one_line(text);
	size_t length = 0;

	if (strlen(line) <= limit)
		return take(line);
	while (length + text_character_length(line + length) + strlen(ELLIPSIS) <= limit)
		length += text_character_length(line + length);
	return text_format("%.*s" ELLIPSIS, (int)length, line);
}

char *markdown_inert(const char *text)
{
	owned(char) line = markdown_shorten(text, FOREIGN_MAX);
	scoped(buffer) inert = { 0 };

	/* A comment is harmless in code, but a host finds its own by looking for one. */
	for (const char *at = line; *at; at++)
		if (*at == '`' || text_after(at, "<!--"))
			buffer_printf(&inert, "\\x%02x", *at);
		else
			buffer_add(&inert, at, 1);
	return buffer_take(&inert);
}

char *markdown_code(const char *text)
{
	owned(char) inert = markdown_inert(text);

	return text_format("`%s`", *inert ? inert : " ");
}

char *markdown_block(const char *text)
{
	scoped(buffer) fence = { 0 };

	buffer_add_text(&fence, "```");
	for (const char *at = strchr(text, '`'); at; at = strchr(at, '`')) {
		size_t run = strspn(at, "`");

		while (fence.size <= run)
			buffer_add_text(&fence, "`");
		at += run;
	}
	return text_format("%stext\n%s\n%s", fence.data, text, fence.data);
}

void markdown_section(struct buffer *text, struct section section, const struct strings *lines)
{
	size_t shown = 0, used = 0;

	if (lines->count == 0)
		return;
	buffer_printf(text, "\n#### %s\n\n", section.title);
	if (section.fence)
		buffer_printf(text, "```%s\n", section.fence);
	for (; shown < lines->count; shown++) {
		used += strlen(lines->items[shown]) + 1;
		if (used > section.room)
			break;
		buffer_printf(text, "%s\n", lines->items[shown]);
	}
	if (section.fence)
		buffer_add_text(text, "```\n");
	if (shown < lines->count)
		buffer_printf(text, "\n*Shortened to fit: %zu more line%s left out.*\n",
			      lines->count - shown, plural(lines->count - shown));
}
