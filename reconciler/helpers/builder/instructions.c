#include "helpers/builder/instructions.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

#define BLANKS " \t"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum { NESTING_MAX = 8 };

struct reader {
	const char *rest;
	unsigned line; /* the number of the last that was read */
	char escape;   /* at the end of a line, it continues the instruction */
};

/* The next line without white space at its end, for the caller to free; or NULL. */
static char *read_line(struct reader *reader)
{
	size_t length = strcspn(reader->rest, "\n");

	if (!*reader->rest)
		return NULL;

	char *line = text_slice(reader->rest, length);

	reader->rest += length + (reader->rest[length] == '\n');
	reader->line++;
	text_trim_end(line);
	return line;
}

/* Directives are the comments of the form "# KEY=VALUE" at the very top. */
static char find_escape(struct reader reader)
{
	for (;;) {
		owned(char) line = read_line(&reader);
		scoped(strings) words = { 0 };

		if (!line || *line != '#' || !strchr(line, '='))
			return '\\';
		strings_split(&words, line, "#=" BLANKS);
		if (words.count == 2 && strcasecmp(words.items[0], "escape") == 0)
			return words.items[1][0];
	}
}

/* Joins the lines of the next instruction. Returns the number of its first, or 0 if none is left.
 */
static unsigned read_instruction(struct reader *reader, struct buffer *text)
{
	unsigned first = 0;

	for (;;) {
		owned(char) line = read_line(reader);

		if (!line)
			return first;

		char start = line[strspn(line, BLANKS)];

		if (!start || start == '#')
			continue;

		size_t length = strlen(line);
		bool continues = line[length - 1] == reader->escape;

		first = first ? first : reader->line;
		buffer_add(text, line, length - continues);
		if (!continues)
			return first;
	}
}

/* Adds the word that starts at `at`, and returns where it ends. */
static const char *read_word(const char *at, char escape, struct buffer *word)
{
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (*at == escape && quote != '\'' && at[1])
			buffer_add(word, ++at, 1);
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
		else
			buffer_add(word, at, 1);
	}
	return at;
}

/* Skips the here-document that a word such as <<EOF opens. Without its last line, it is none. */
static void skip_here_document(struct reader *reader, const char *word)
{
	const char *delimiter = strstr(word, "<<") + 2;
	struct reader ahead = *reader;

	delimiter += *delimiter == '-';
	while (*delimiter) {
		owned(char) line = read_line(&ahead);

		if (!line)
			return;
		if (text_equal(line + strspn(line, "\t"), delimiter)) {
			*reader = ahead;
			return;
		}
	}
}

static void read_words(struct reader *reader, const char *at, struct strings *words)
{
	while (*(at += strspn(at, BLANKS))) {
		bool opens_document = text_after(at + strspn(at, "0123456789"), "<<");
		scoped(buffer) word = { 0 };

		at = read_word(at, reader->escape, &word);
		strings_add(words, buffer_text(&word));
		if (opens_document)
			skip_here_document(reader, buffer_text(&word));
	}
}

void instructions_parse(const char *text, struct instructions *into)
{
	struct reader reader = { .rest = text_after_byte_order_mark(text) };

	reader.escape = find_escape(reader);
	for (;;) {
		scoped(buffer) joined = { 0 };
		size_t offset = (size_t)(reader.rest - text);
		struct instruction instruction = { read_instruction(&reader, &joined), offset };

		if (!instruction.line)
			return;
		read_words(&reader, buffer_text(&joined), &instruction.words);
		*list_add(into) = instruction;
	}
}

void instructions_release(struct instructions *instructions)
{
	list_each (instruction, instructions)
		strings_release(&instruction->words);
	free(instructions->items);
}

bool instruction_is(const struct instruction *instruction, const char *keyword)
{
	return instruction->words.count > 0 &&
	       strcasecmp(instruction->words.items[0], keyword) == 0;
}

/* The length of the text up to the brace that closes one which was opened before it. */
static size_t length_to_brace(const char *text)
{
	size_t length = 0;

	for (int open = 1; text[length]; length++) {
		open += (text[length] == '{') - (text[length] == '}');
		if (open == 0)
			break;
	}
	return length;
}

/*
 * What stands for "NAME", "NAME:-WORD" or "NAME:+WORD". If `is_word` is set, the result is that
 * WORD, which may have variables of its own.
 */
static const char *choose(const char *expression, const struct pairs *values, bool *is_word)
{
	size_t length = strspn(expression, NAME_CHARACTERS);
	owned(char) name = text_slice(expression, length);
	const char *value = pairs_get(values, name);
	bool colon = expression[length] == ':';
	const char *modifier = expression + length + colon;
	bool is_set = value && (*value || !colon);

	*is_word = *modifier == (is_set ? '+' : '-');
	if (*is_word)
		return modifier + 1;
	return value ? value : "";
}

/* NOLINTNEXTLINE(misc-no-recursion): NESTING_MAX bounds it. */
static void expand(const char *at, const struct pairs *values, int depth, struct buffer *into)
{
	while (*at) {
		if (*at != '$' || depth == NESTING_MAX) {
			buffer_add(into, at++, 1);
			continue;
		}

		bool braced = at[1] == '{', is_word = false;
		const char *start = at + 1 + braced;
		size_t length = braced ? length_to_brace(start) : strspn(start, NAME_CHARACTERS);
		owned(char) expression = text_slice(start, length);
		const char *chosen = choose(expression, values, &is_word);

		if (is_word)
			expand(chosen, values, depth + 1, into);
		else
			buffer_add_text(into, chosen);
		at = start + length + (braced && start[length]);
	}
}

char *word_expand(const char *word, const struct pairs *values)
{
	scoped(buffer) expanded = { 0 };

	expand(word, values, 0, &expanded);
	return buffer_take(&expanded);
}
