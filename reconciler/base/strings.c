#include "base/strings.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

static void add_owned(struct strings *strings, char *text)
{
	/* The terminating NULL counts as an item of the underlying list. */
	if (!strings->items)
		strings->items = list_grow(NULL, 0, sizeof(char *));
	strings->items[strings->count++] = text;
	strings->items = list_grow(strings->items, strings->count, sizeof(char *));
}

void strings_add(struct strings *strings, const char *text)
{
	add_owned(strings, text_copy(text));
}

void strings_add_once(struct strings *strings, const char *text)
{
	if (!strings_contain(strings, text))
		strings_add(strings, text);
}

void strings_addf(struct strings *strings, const char *format, ...)
{
	add_owned(strings, TEXT_FROM_ARGUMENTS(format));
}

void strings_add_array(struct strings *strings, const char *const *null_terminated)
{
	for (const char *const *text = null_terminated; *text; text++)
		strings_add(strings, *text);
}

void strings_extend(struct strings *strings, const struct strings *more)
{
	list_each (text, more)
		strings_add(strings, *text);
}

void strings_split(struct strings *strings, const char *text, const char *separators)
{
	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		size_t length = strcspn(text, separators);

		add_owned(strings, text_slice(text, length));
		text += length;
	}
}

void strings_split_at_nul(struct strings *strings, const char *bytes, size_t size)
{
	if (size > 0 && bytes[size - 1] == '\0')
		for (const char *at = bytes; at < bytes + size; at += strlen(at) + 1)
			strings_add(strings, at);
}

void strings_remove(struct strings *strings, const char *text)
{
	for (size_t i = 0; i < strings->count; i++) {
		if (!text_equal(strings->items[i], text))
			continue;
		free(strings->items[i]);
		memmove(&strings->items[i], &strings->items[i + 1],
			(strings->count - i) * sizeof(char *));
		strings->count--;
		return;
	}
}

bool strings_contain(const struct strings *strings, const char *text)
{
	return text_index(text, (const char *const *)strings->items, strings->count) >= 0;
}

bool strings_equal(const struct strings *a, const struct strings *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (!text_equal(a->items[i], b->items[i]))
			return false;
	return true;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *strings)
{
	if (strings->count > 1)
		qsort(strings->items, strings->count, sizeof(char *), compare);
}

char *strings_join(const struct strings *strings, const char *separator)
{
	struct buffer joined = { 0 };

	for (size_t i = 0; i < strings->count; i++)
		buffer_printf(&joined, "%s%s", i ? separator : "", strings->items[i]);
	return buffer_take(&joined);
}

void strings_release(struct strings *strings)
{
	list_each (text, strings)
		free(*text);
	free(strings->items);
	*strings = (struct strings){ 0 };
}
