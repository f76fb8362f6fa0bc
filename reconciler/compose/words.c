#include "compose/words.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "spec/stack/env.h"

#define BLANKS " \t\r\n"
#define OPERATORS ";&|<>"
#define UNQUOTED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_./:-"

/* Reads up to a blank or an operator outside quotes. Returns where it ended, or NULL in a quote. */
static const char *read_word(const char *at, struct buffer *word)
{
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS OPERATORS, *at)); at++) {
		if (*at == '\\' && quote != '\'' && at[1]) {
			buffer_add(word, ++at, 1);
		} else if (*at == quote) {
			quote = 0;
		} else if (!quote && strchr("'\"", *at)) {
			quote = *at;
		} else {
			buffer_add(word, at, 1);
		}
	}
	return quote ? NULL : at;
}

json_t *split_words(const char *text, bool *needs_shell)
{
	owned(json) words = json_array();

	for (const char *at = text + strspn(text, BLANKS); *at; at += strspn(at, BLANKS)) {
		scoped(buffer) word = { 0 };
		const char *start = at;

		at = read_word(at, &word);
		if (!at)
			return NULL;
		/* The 2 of "2>file" is part of the operator. */
		if (at > start && !(*at == '>' && start + strspn(start, "0123456789") == at))
			json_array_append_new(words, json_text(buffer_text(&word)));
		*needs_shell = *at && strchr(OPERATORS, *at);
		if (*needs_shell)
			break;
	}
	return take(words);
}

bool names_secret(const char *text)
{
	owned(char) name = env_missing_name(text, &(struct pairs){ 0 });

	return name != NULL;
}

/* Between single quotes a shell looks nothing up, so those are closed around a secret. */
char *script_with_secrets(const char *script)
{
	scoped(buffer) done = { 0 };
	char quote = 0;

	for (const char *at = script; *at;) {
		int length = 1;

		if (text_after(at, "$${")) {
			at++;
			length = 2;
		} else if (text_after(at, "${") && strchr(at, '}')) {
			const char *close = quote == '\'' ? "'\"" : quote ? "" : "\"";
			const char *open = quote == '\'' ? "\"'" : close;

			length = (int)(strchr(at, '}') + 1 - at);
			buffer_printf(&done, "%s%.*s%s", close, length, at, open);
			at += length;
			continue;
		} else if (*at == '\\' && quote != '\'' && at[1] && at[1] != '$') {
			length = 2;
		} else if (*at == quote) {
			quote = 0;
		} else if (!quote && strchr("'\"", *at)) {
			quote = *at;
		}
		buffer_add(&done, at, (size_t)length);
		at += length;
	}
	return buffer_take(&done);
}

char *shell_word(const char *word)
{
	scoped(buffer) quoted = { 0 };

	if (*word && !word[strspn(word, UNQUOTED)])
		return text_copy(word);
	buffer_add_text(&quoted, "'");
	for (; *word; word++)
		if (*word == '\'')
			buffer_add_text(&quoted, "'\\''");
		else
			buffer_add(&quoted, word, 1);
	buffer_add_text(&quoted, "'");
	return buffer_take(&quoted);
}

char *script_of_words(const json_t *words)
{
	scoped(buffer) script = { 0 };

	json_each (word, words) {
		owned(char) quoted = shell_word(json_string_value(word));

		buffer_printf(&script, "%s%s", script.size > 0 ? " " : "", quoted);
	}
	return script_with_secrets(buffer_text(&script));
}
