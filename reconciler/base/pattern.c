#include "base/pattern.h"

#include <regex.h>
#include <string.h>

#include "base/buffer.h"

/* The C library compiles by recursion, so the length also bounds its stack. */
enum { EXPRESSION_MAX = 1000 };

struct pattern {
	regex_t compiled;
};

/* The length of the bracket expression that starts here, or of the rest if it is not closed. */
static size_t bracket_length(const char *start)
{
	const char *at = start + 1;

	at += *at == '^';
	at += *at == ']';
	while (*at && *at != ']') {
		/* A class such as [:digit:] has a closing bracket of its own. */
		bool is_class = at[0] == '[' && at[1] && strchr(":.=", at[1]);
		const char *end = is_class ? strstr(at + 2, (const char[]){ at[1], ']', 0 }) : NULL;

		at = end ? end + 2 : at + 1;
	}
	return (size_t)(at - start) + (*at == ']');
}

/* The C library would silently read \d as the letter. */
static int translate(const char *expression, struct buffer *into, struct error *err)
{
	for (const char *at = expression; *at;) {
		bool is_escape = at[0] == '\\' && at[1];
		size_t length = *at == '[' ? bracket_length(at) : 1 + (size_t)is_escape;

		if (is_escape && at[1] >= '1' && at[1] <= '9')
			return error_set(err, FAULT_USAGE, "back-references are not supported");
		if (is_escape && (at[1] == 'd' || at[1] == 'D'))
			buffer_add_text(into, at[1] == 'd' ? "[0-9]" : "[^0-9]");
		else
			buffer_add(into, at, length);
		at += length;
	}
	return 0;
}

static int compile(const char *expression, regex_t *compiled, struct error *err)
{
	scoped(buffer) translated = { 0 };
	char cause[128];

	if (translate(expression, &translated, err) < 0)
		return -1;

	int code = regcomp(compiled, buffer_text(&translated), REG_EXTENDED | REG_NOSUB);

	if (code == 0)
		return 0;
	regerror(code, compiled, cause, sizeof(cause));
	return error_set(err, FAULT_USAGE, "%s",
			 code == REG_ESPACE ? "it needs too much memory" : cause);
}

int pattern_new(const char *expression, struct pattern **out, struct error *err)
{
	regex_t compiled;

	if (strlen(expression) > EXPRESSION_MAX)
		return error_set(err, FAULT_USAGE, "a regular expression has at most %d bytes",
				 EXPRESSION_MAX);
	if (compile(expression, &compiled, err) < 0)
		return error_wrap(err, "invalid regular expression '%s'", expression);
	*out = xalloc(sizeof(**out));
	(*out)->compiled = compiled;
	return 0;
}

void pattern_free(struct pattern *pattern)
{
	if (pattern)
		regfree(&pattern->compiled);
	free(pattern);
}

bool pattern_matches(const struct pattern *pattern, const char *text)
{
	errno = 0;

	int code = regexec(&pattern->compiled, text, 0, NULL, 0);

	/* glibc reports a failed allocation as a text that does not match. */
	if (code == REG_ESPACE || (code != 0 && errno == ENOMEM))
		out_of_memory();
	return code == 0;
}
