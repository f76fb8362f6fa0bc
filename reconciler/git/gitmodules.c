/* The syntax is that of git-config(1). Includes are not followed, as git follows none here. */
#include "git/gitmodules.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"

#define BLANKS " \t\r"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

static char unescape(char letter)
{
	return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'b' ? '\b' : letter;
}

/* Reads up to one of `ends` outside quotes, or to the end of the line, and advances `*at`. */
static char *read_value(const char **at, const char *ends)
{
	struct buffer value = { 0 };
	const char *next = *at + strspn(*at, BLANKS);
	size_t without_blanks = 0;
	bool quoted = false;

	for (; *next && *next != '\n' && (quoted || !strchr(ends, *next)); next++) {
		if (*next == '"')
			quoted = !quoted;
		else if (text_after(next, "\\\n") || text_after(next, "\\\r\n"))
			next = strchr(next, '\n');
		else if (*next == '\\' && next[1])
			buffer_add(&value, &(char){ unescape(*++next) }, 1);
		else
			buffer_add(&value, next, 1);
		if (quoted || !strchr(BLANKS, *next))
			without_blanks = value.size;
	}
	*at = next;

	char *text = buffer_take(&value);

	text[without_blanks] = '\0';
	return text;
}

/* Reads what follows "[". Returns the submodule's name, or NULL for any other section. */
static char *read_section(const char **at)
{
	size_t length = strlen("submodule");
	bool is_submodule = strncasecmp(*at, "submodule", length) == 0 && (*at)[length] &&
			    strchr(BLANKS ".", (*at)[length]);

	*at += is_submodule ? length + 1 : 0;

	owned(char) name = read_value(at, "]");

	*at += **at == ']';
	return is_submodule ? take(name) : NULL;
}

/* Reads "KEY = VALUE", and keeps the value if that is one of the two keys that matter. */
static void read_setting(const char **at, const char *name, struct pairs *paths, struct pairs *urls)
{
	owned(char) key = text_slice(*at, strspn(*at, KEY_CHARACTERS));

	*at += strlen(key);
	*at += strspn(*at, BLANKS);
	if (**at != '=')
		return;
	++*at;

	owned(char) value = read_value(at, "#;");

	if (name && strcasecmp(key, "path") == 0)
		pairs_set(paths, name, value);
	else if (name && strcasecmp(key, "url") == 0)
		pairs_set(urls, name, value);
}

void gitmodules_parse(const char *text, struct pairs *urls)
{
	scoped(pairs) path_by_name = { 0 };
	scoped(pairs) url_by_name = { 0 };
	owned(char) name = NULL;
	const char *at = text_after_byte_order_mark(text);

	while (*(at += strspn(at, BLANKS "\n"))) {
		if (*at == '[') {
			at++;
			text_move(&name, read_section(&at));
		} else {
			read_setting(&at, name, &path_by_name, &url_by_name);
			at += strcspn(at, "\n");
		}
	}
	list_each (path, &path_by_name) {
		const char *url = pairs_get(&url_by_name, path->key);

		if (url && *url)
			pairs_set(urls, path->value, url);
	}
}
