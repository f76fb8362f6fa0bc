#include "compose/dotenv.h"

#include <string.h>

#include "base/text.h"

#define BLANKS " \t\r"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, BLANKS);
}

/* What a backslash and the letter stand for between such quotes, or NULL if that is themselves. */
static const char *unescape(char quote, char letter)
{
	static const char letters[] = "\"\\$nrt";
	static const char *const meanings[] = { "\"", "\\", "$$", "\n", "\r", "\t" };
	const char *found = letter ? strchr(letters, letter) : NULL;

	if (quote == '\'')
		return letter == '\'' ? "'" : letter == '\\' ? "\\\\" : NULL;
	return found ? meanings[found - letters] : NULL;
}

/* Returns what follows the closing quote, or NULL if there is none. */
static const char *read_quoted(const char *at, struct buffer *value)
{
	char quote = *at++;

	for (; *at && *at != quote; at++) {
		const char *meaning = *at == '\\' ? unescape(quote, at[1]) : NULL;

		if (meaning) {
			buffer_add_text(value, meaning);
			at++;
		} else if (*at == '$' && quote == '\'') {
			buffer_add_text(value, "$$");
		} else if (!text_after(at, "\r\n")) {
			buffer_add(value, at, 1);
		}
	}
	return *at ? at + 1 : NULL;
}

/* A value without quotes ends with its line, or at a '#' that follows a blank in it. */
static const char *read_bare(const char *at, struct buffer *value)
{
	const char *end = at;

	while (*end && *end != '\n' && !(*end == '#' && end > at && strchr(BLANKS, end[-1])))
		end++;
	while (end > at && strchr(BLANKS, end[-1]))
		end--;
	buffer_add(value, at, (size_t)(end - at));
	return end;
}

static bool is_utf8(const char *text)
{
	while (*text && text_character_length(text) > 0)
		text += text_character_length(text);
	return !*text;
}

/* Takes NULL. */
static void pass_on(const struct assignment *set, struct dotenv *into)
{
	if (set)
		*list_add(into) = (struct assignment){ text_copy(set->name), text_copy(set->value),
						       set->line };
}

/* Reads one entry, and moves `at` into its last line. Returns what is wrong, or NULL. */
static const char *read_assignment(const char **at, unsigned line, const struct dotenv *outer,
				   struct dotenv *into)
{
	const char *exported = text_after(*at, "export");
	const char *start = exported && strspn(exported, BLANKS) ? skip_blanks(exported) : *at;
	owned(char) name = text_slice(start, strspn(start, NAME_CHARACTERS));
	const char *sign = skip_blanks(start + strlen(name));
	scoped(buffer) value = { 0 };

	if (!*sign || *sign == '\n' || *sign == '#') {
		pass_on(dotenv_find(outer, outer->count, name), into);
		return NULL;
	}
	if (!*name || !strchr("=:", *sign))
		return "it is not NAME=VALUE";

	const char *text = skip_blanks(sign + 1);
	const char *end = *text == '"' || *text == '\'' ? read_quoted(text, &value) :
							  read_bare(text, &value);

	*at = end ? end : strchr(text, '\0');
	if (!end)
		return "a quote is not closed, so the rest of the file is left out too";
	if (!is_utf8(buffer_text(&value)))
		return "it is not UTF-8";
	*list_add(into) = (struct assignment){ take(name), buffer_take(&value), line };
	return NULL;
}

static const char *why_unreadable(const struct buffer *contents)
{
	const char *text = buffer_text(contents);

	if (strlen(text) != contents->size)
		return "it is not UTF-8";
	for (const char *at = text; (at = strchr(at, '\r')); at++)
		if (at[1] && at[1] != '\n')
			return "a line ends in a carriage return alone";
	return NULL;
}

void dotenv_parse(const struct buffer *contents, unsigned lines_before, const struct dotenv *outer,
		  struct dotenv *into, struct problems *notes)
{
	const char *text = buffer_text(contents);
	const char *at = text_after_byte_order_mark(text);
	unsigned line = lines_before + 1;

	if (why_unreadable(contents)) {
		problems_add(notes, "", line, 1, "the file is left out: %s",
			     why_unreadable(contents));
		return;
	}
	while (*at) {
		const char *end = skip_blanks(at);
		const char *wrong = read_assignment(&end, line, outer, into);

		if (wrong)
			problems_add(notes, "", line, 1, "the line is left out: %s", wrong);
		end = strchrnul(end, '\n');
		for (end += *end == '\n'; at < end; at++)
			line += *at == '\n';
	}
}

void dotenv_extend(struct dotenv *dotenv, const struct dotenv *more)
{
	list_each (one, more)
		pass_on(one, dotenv);
}

void dotenv_preset(struct dotenv *dotenv, const char *name, const char *value)
{
	list_add(dotenv);
	memmove(dotenv->items + 1, dotenv->items, (dotenv->count - 1) * sizeof(*dotenv->items));
	dotenv->items[0] = (struct assignment){ text_copy(name), text_copy(value), 1 };
}

const struct assignment *dotenv_find(const struct dotenv *dotenv, size_t count, const char *name)
{
	while (count-- > 0)
		if (text_equal(dotenv->items[count].name, name))
			return &dotenv->items[count];
	return NULL;
}

void dotenv_release(struct dotenv *dotenv)
{
	list_each (one, dotenv) {
		free(one->name);
		free(one->value);
	}
	free(dotenv->items);
}
