#include "source/preview_name.h"

#include <string.h>

#include "base/buffer.h"
#include "base/digest.h"
#include "base/text.h"
#include "spec/yaml/limits.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

enum { HASH_LENGTH = 8, SLUG_LENGTH = 14 };

/*
 * Without a dash, or branch a-b with stack c would be branch a with stack b-c; and not
 * starting with a digit, which is for numbers.
 */
static bool is_plain(const char *word)
{
	return strspn(word, LETTERS) > 0 && !word[strspn(word, LETTERS DIGITS)];
}

/* The start of the text, at most `length` of it, and then a hash of `whole`. */
static char *shorten_with_hash(const char *text, size_t length, const char *whole)
{
	owned(char) hash = digest_text(whole);

	length = MIN(length, strlen(text));
	if (length > 0 && text[length - 1] == '-')
		length--;
	return text_format("%.*s%s%.*s", (int)length, text, length ? "-" : "", HASH_LENGTH, hash);
}

static char *tag_of_branch(const char *branch)
{
	const char *rest = text_after(branch, PULL_BRANCH_PREFIX);
	scoped(buffer) slug = { 0 };

	if (rest && is_plain(rest))
		return text_copy(rest);
	for (const char *at = rest ? rest : branch; *at; at++) {
		char lower = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);

		if (strchr(LETTERS DIGITS, lower))
			buffer_add(&slug, &lower, 1);
		else if (slug.size > 0 && slug.data[slug.size - 1] != '-')
			buffer_add_text(&slug, "-");
	}
	return shorten_with_hash(buffer_text(&slug), SLUG_LENGTH, branch);
}

char *preview_name(const struct pull *pull, const char *stack)
{
	owned(char) tag = pull->number ? text_format("%u", pull->number) :
					 tag_of_branch(pull->branch);
	owned(char) name = pull->repo ? text_format("pr-%s-%s-%s", pull->repo, tag, stack) :
					text_format("pr-%s-%s", tag, stack);

	if (strlen(name) <= LIMIT_NAME_LENGTH)
		return take(name);
	return shorten_with_hash(name, LIMIT_NAME_LENGTH - 1 - HASH_LENGTH, name);
}
