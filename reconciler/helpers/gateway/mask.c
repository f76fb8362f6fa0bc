#include "helpers/gateway/mask.h"

#include <string.h>

#include "base/text.h"

/* Words, JSON values and XML tags end with these. Escaping a secret adds none of them. */
#define DELIMITERS " \"',;>]}"

static void add_spelling(struct mask *mask, const char *spelling)
{
	strings_add_once(&mask->spellings, spelling);
	mask->longest = MAX(mask->longest, strlen(spelling));
}

static void add_with_backslashes(struct mask *mask, const char *secret, const char *escaped)
{
	scoped(buffer) spelling = { 0 };

	for (const char *at = secret; *at; at++)
		buffer_printf(&spelling, "%s%c", strchr(escaped, *at) ? "\\" : "", *at);
	add_spelling(mask, buffer_text(&spelling));
}

void mask_init(struct mask *mask, const char *secret)
{
	owned(char) in_url = text_url_escape(secret);

	*mask = (struct mask){ .has_delimiter = strpbrk(secret, DELIMITERS) != NULL };
	add_spelling(mask, secret);
	add_spelling(mask, in_url);
	add_with_backslashes(mask, secret, "\"\\");
	add_with_backslashes(mask, secret, "\"\\/");
}

void mask_release(struct mask *mask)
{
	strings_release(&mask->spellings);
	buffer_release(&mask->held);
}

void mask_apply(const struct mask *mask, char *bytes, size_t size)
{
	list_each (spelling, &mask->spellings) {
		size_t length = strlen(*spelling);
		char *at = bytes, *end = bytes + size;

		for (; (at = memmem(at, (size_t)(end - at), *spelling, length)); at += length)
			memset(at, '*', length);
	}
}

static void pass_on(struct mask *mask, size_t size, struct buffer *out)
{
	if (size == 0)
		return;
	buffer_add(out, mask->held.data, size);
	buffer_consume(&mask->held, size);
}

static bool may_be_in_secret(const struct mask *mask, char byte)
{
	return byte >= ' ' && byte <= '~' && (mask->has_delimiter || !strchr(DELIMITERS, byte));
}

void mask_feed(struct mask *mask, const char *bytes, size_t size, struct buffer *out)
{
	struct buffer *held = &mask->held;

	buffer_add(held, bytes, size);
	mask_apply(mask, held->data, held->size);

	size_t safe = held->size;

	while (safe > 0 && held->size - safe < mask->longest - 1 &&
	       may_be_in_secret(mask, held->data[safe - 1]))
		safe--;
	pass_on(mask, safe, out);
}

void mask_finish(struct mask *mask, struct buffer *out)
{
	pass_on(mask, mask->held.size, out);
}
