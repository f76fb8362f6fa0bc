/*
 * libyaml says what it expected, but the line itself often shows what its author did. libyaml also
 * refuses some text that YAML 1.2 allows, so there its own words would only mislead.
 */
#include "spec/yaml/syntax.h"

#include <string.h>

#include "base/text.h"
#include "spec/yaml/encoding.h"

#define HINT_TAG "quote text that starts with '!', or remove the tag"
#define HINT_ANCHOR \
	"quote text that starts with * or &; an anchor's name takes only a-z, A-Z, 0-9, '-' and '_'"

struct syntax_error {
	const char *problem, *context; /* libyaml's own words; the context may be empty */
	struct position at;
	char *line;	  /* the one that holds that position */
	const char *rest; /* of the line, from that position */
};

/* The fixes that follow from libyaml's words alone. The first that matches is given. */
static const struct {
	const char *words, *hint;
} fixes[] = {
	{ "mapping values", "check the indentation, and quote text that holds ': '" },
	{ "cannot start any token", "quote text that starts with one of @ % ` | >" },
	{ "scanning an anchor", HINT_ANCHOR },
	{ "scanning an alias", HINT_ANCHOR },
	{ "a tag", HINT_TAG },
	{ "tag handle", HINT_TAG },
	{ "unexpected ':'",
	  "within [ ] or { }, quote text that holds ':', and put a space after a key's ':'" },
	{ "invalid Unicode", "write the character itself, or as one escape such as \\U0001F600" },
	{ "escape character", "write a backslash twice, or use single quotes" },
	{ "hexdecimal", "write a backslash twice, or use single quotes" },
	{ "sequence entries", "start a list on its own line, and quote text that starts with '-'" },
	{ "mapping keys", "quote text that starts with '?'" },
	{ "scanning a block scalar",
	  "start the text on the line after | or >, or quote text that starts with one of them" },
	{ "directive", "remove the line that starts with '%'" },
	{ "incompatible YAML", "remove the line that starts with '%'" },
	{ "<document start>", "check the indentation, and start each document with a line '---'" },
};

static void syntax_error_release(struct syntax_error *error)
{
	free(error->line);
}

static bool is_in_flow(const struct syntax_error *error)
{
	return strstr(error->context, "flow") != NULL;
}

/* Each explain_ function reports the error and returns -1 if it knows the cause, or returns 0. */

static int explain_tab(const struct syntax_error *error, struct report *report)
{
	const char *after_spaces = error->line + strspn(error->line, " ");
	bool indents = *after_spaces == '\t' && !is_in_flow(error);

	if (!indents && *error->rest != '\t')
		return 0;
	if (!error->line[strspn(error->line, " \t")]) {
		report_at(report, error->at, "this line looks empty, but holds a tab");
		return report_hint(report, "remove the tab, or delete the line");
	}
	if (!indents) {
		report_at(report, error->at, "a tab cannot stand here");
		return report_hint(report, "replace it with a space");
	}
	report_at(report, error->at, "this line is indented with a tab");
	if (strstr(error->context, "block scalar") && after_spaces > error->line)
		return report_hint(report,
				   "use spaces; if the tab belongs to the text, state how far "
				   "the text is indented, as in '|2'");
	return report_hint(report, "YAML takes only spaces for indentation; replace the tab");
}

static int explain_stray_line(const struct syntax_error *error, struct report *report)
{
	if (text_after(error->line, "<<<<<<<") || text_after(error->line, "======="))
		return report_at(report, error->at, "a merge conflict is not resolved");
	if (text_after(error->line, "```"))
		report_at(report, error->at, "a Markdown code fence is not part of YAML");
	else if (text_equal(error->line, "...") && strstr(error->context, "block node"))
		report_at(report, error->at, "'...' has no document to end");
	else
		return 0;
	return report_hint(report, "delete the line");
}

/* Within brackets libyaml takes a leading ':' or '?' for punctuation, whatever follows it. */
static int explain_leading_mark(const struct syntax_error *error, struct report *report)
{
	const char *rest = error->rest;

	if (!strstr(error->context, "flow node") || (*rest != ':' && *rest != '?'))
		return 0;

	owned(char) word = text_slice(rest, strcspn(rest, ",]}"));

	text_trim_end(word);
	report_at(report, error->at, "within [ ] or { }, text that starts with '%c' needs quotes",
		  *rest);
	return report_hint(report, "quote it: \"%.60s\"", word);
}

/* The last character before the error that is no space, or 0. */
static char character_before(const struct syntax_error *error)
{
	for (const char *at = error->rest; at > error->line; at--)
		if (at[-1] != ' ' && at[-1] != '\t')
			return at[-1];
	return '\0';
}

static const char *hint_from_line(const struct syntax_error *error)
{
	char before = character_before(error);
	bool follows_end = before && strchr("\"']}", before);

	if (encoding_has_typographic_quote(error->line, strlen(error->line)))
		return "replace the typographic quotes with straight ones";
	if (strstr(error->line, NO_BREAK_SPACE))
		return "replace the no-break spaces (U+00A0) with plain ones";
	if (is_in_flow(error) && before && (*error->rest == '{' || *error->rest == '['))
		return "within [ ] or { }, quote text that holds a bracket, as in \"${NAME}\"";
	if (is_in_flow(error) && !before && *error->rest == ':')
		return "put the ':' on the line of its key";
	if (follows_end && strstr(error->context, "parsing a block"))
		return "the value ended at the quote or bracket before this; quote all of it, "
		       "and within single quotes write ' twice";
	return NULL;
}

static const char *find_hint(const struct syntax_error *error, const char *text)
{
	const char *hint = hint_from_line(error);

	if (hint)
		return hint;
	if (text_after(text, "//") || text_after(error->line + strspn(error->line, " \t"), "//"))
		return "start a comment with #, not with //";
	for (size_t i = 0; i < ARRAY_SIZE(fixes); i++)
		if (strstr(error->problem, fixes[i].words) ||
		    strstr(error->context, fixes[i].words))
			return fixes[i].hint;
	return NULL;
}

int syntax_report(const yaml_parser_t *yaml, const char *text, struct report *report)
{
	scoped(syntax_error) error = { .problem = yaml->problem ? yaml->problem : "out of memory",
				       .context = yaml->context ? yaml->context : "" };
	/* A missing colon or closing quote is noticed only later, at a line that is correct. */
	bool late = yaml->context &&
		    (strstr(error.problem, "':'") || strstr(error.problem, "end of stream"));

	error.at = position_of(late ? yaml->context_mark : yaml->problem_mark);

	struct cursor cursor = encoding_cursor(text);
	const char *start = encoding_seek(&cursor, (struct position){ error.at.line, 1 });

	error.line = text_slice(start, strcspn(start, "\r\n"));

	size_t offset = (size_t)(encoding_seek(&cursor, error.at) - start);

	error.rest = error.line + strnlen(error.line, offset);
	if (explain_tab(&error, report) < 0 || explain_stray_line(&error, report) < 0 ||
	    explain_leading_mark(&error, report) < 0)
		return -1;

	const char *hint = find_hint(&error, text);

	report_at(report, error.at, "invalid YAML: %s", error.problem);
	if (hint)
		return report_hint(report, "%s", hint);
	if (yaml->context && !late)
		return report_hint(report, "noticed %s that starts on line %u", yaml->context,
				   position_of(yaml->context_mark).line);
	return -1;
}
