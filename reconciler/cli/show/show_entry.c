#include "cli/show/show_entry.h"

#include <string.h>

#include "base/json_bytes.h"
#include "base/text.h"
#include "cli/show/show.h"

#define INDENT "    "
#define QUOTED INDENT "| "
#define ENCODED "_base64"

/* The heading has these, or they mean nothing to a reader. */
static const char *const unlisted[] = { "actor", "argv",      "exit_status", "index",	"kind",
					"nonce", "operation", "result",	     "summary", "time" };
/* These come last, in the order in which they happened. */
static const char *const streams[] = { "stdin", "content", "old", "new", "stdout", "stderr" };

PRINTF_LIKE(1) static void show_line(const char *format, ...)
{
	owned(char) text = TEXT_FROM_ARGUMENTS(format);
	owned(char) safe = text_one_line(text);

	puts(safe);
}

static const char *text_of(const json_t *entry, const char *key)
{
	const char *text = json_get_text(entry, key);

	return text ? text : "";
}

static void show_heading(const json_t *entry, const json_t *previous)
{
	long long operation = json_get_number(entry, "operation");
	const char *result = text_of(entry, "result"), *summary = text_of(entry, "summary");
	const char *colon = *summary ? ": " : "";

	if (json_get_number(previous, "operation") == operation &&
	    text_equal(text_of(previous, "kind"), text_of(entry, "kind"))) {
		show_line("%s  %s%s%s", text_of(entry, "time"), result, colon, summary);
		return;
	}
	putchar('\n');
	show_line("%s  %s %lld by %s, %s%s%s", text_of(entry, "time"), text_of(entry, "kind"),
		  operation, text_of(entry, "actor"), result, colon, summary);
}

/* As a shell would take it. */
static void add_word(struct buffer *line, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=.,/:@%";
	bool needs_quotes = !*word || word[strspn(word, plain)];

	buffer_add_text(line, needs_quotes ? " '" : " ");
	for (; *word; word++)
		if (*word == '\'')
			buffer_add_text(line, "'\\''");
		else
			buffer_add(line, word, 1);
	buffer_add_text(line, needs_quotes ? "'" : "");
}

static void show_command(const json_t *entry)
{
	scoped(strings) argv = { 0 };
	scoped(buffer) line = { 0 };

	json_get_strings(entry, "argv", &argv);
	if (argv.count == 0)
		return;
	list_each (word, &argv)
		add_word(&line, *word);
	buffer_consume(&line, 1);
	fputs(INDENT "$ ", stdout);
	show_untrusted(&line, INDENT "> ");
	putchar('\n');
}

static void show_quoted(const json_t *object, const char *key)
{
	scoped(buffer) bytes = { 0 };
	scoped(buffer) lines = { 0 };
	scoped(error) ignored = { 0 };

	json_get_bytes(object, key, &bytes, &ignored);
	/* A terminal ends its lines with CR LF. */
	for (size_t i = 0; i < bytes.size; i++)
		if (bytes.data[i] != '\r' || bytes.data[i + 1] != '\n')
			buffer_add(&lines, bytes.data + i, 1);
	if (lines.size == 0)
		return;
	if (lines.data[lines.size - 1] == '\n')
		lines.data[--lines.size] = '\0';
	fputs(QUOTED, stdout);
	show_untrusted(&lines, QUOTED);
	putchar('\n');
}

static void show_stream(const char *key, const json_t *stream)
{
	long long size = json_get_number(stream, "size");
	long long omitted = json_get_number(stream, "omitted");

	if (size == 0)
		return;
	show_line(INDENT "%s, %lld byte%s:", key, size, plural((size_t)size));
	show_quoted(stream, "head");
	if (omitted > 0)
		printf(INDENT "... %lld byte%s left out ...\n", omitted, plural((size_t)omitted));
	show_quoted(stream, "tail");
}

static void show_member(const json_t *entry, const char *key)
{
	const json_t *value = json_object_get(entry, key);
	owned(char) name =
		text_slice(key, strlen(key) - (text_ends_with(key, ENCODED) ? strlen(ENCODED) : 0));

	if (!value || json_is_null(value) || json_is_false(value))
		return;
	if (json_object_get(value, "omitted")) {
		show_stream(key, value);
	} else if (!text_equal(name, key) || strchr(text_of(entry, key), '\n')) {
		show_line(INDENT "%s:", name);
		show_quoted(entry, name);
	} else {
		owned(char) json = json_canonical(value);
		const char *text = json_is_string(value) ? json_string_value(value) : json;

		show_line(INDENT "%s: %s", key, *text ? text : "(empty)");
	}
}

void show_entry(const json_t *entry, const json_t *previous)
{
	const char *key = NULL;
	json_t *value = NULL;

	show_heading(entry, previous);
	show_command(entry);
	json_object_foreach ((json_t *)entry, key, value)
		if (text_index(key, unlisted, ARRAY_SIZE(unlisted)) < 0 &&
		    text_index(key, streams, ARRAY_SIZE(streams)) < 0)
			show_member(entry, key);
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
		show_member(entry, streams[i]);
}
