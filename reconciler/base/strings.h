/*
 * A list that owns its strings. A zeroed list is empty. In any other, NULL follows the last item,
 * so it can serve as an argv.
 */
#pragma once

#include "base/memory.h"

struct strings {
	char **items;
	size_t count;
};

void strings_add(struct strings *strings, const char *text);
/* Adds the text unless the list has it. */
void strings_add_once(struct strings *strings, const char *text);
void strings_addf(struct strings *strings, const char *format, ...) PRINTF_LIKE(2);
/* Adds every further argument. */
#define strings_add_many(strings, ...) \
	strings_add_array(strings, (const char *const[]){ __VA_ARGS__, NULL })
void strings_add_array(struct strings *strings, const char *const *null_terminated);
void strings_extend(struct strings *strings, const struct strings *more);
/* Adds the non-empty parts of the text between any of the separators. */
void strings_split(struct strings *strings, const char *text, const char *separators);
/* Adds each of the strings that lie one after another. If the last has no NUL, it adds none. */
void strings_split_at_nul(struct strings *strings, const char *bytes, size_t size);
void strings_remove(struct strings *strings, const char *text);

bool strings_contain(const struct strings *strings, const char *text);
bool strings_equal(const struct strings *a, const struct strings *b);
void strings_sort(struct strings *strings);
char *strings_join(const struct strings *strings, const char *separator);
void strings_release(struct strings *strings);
