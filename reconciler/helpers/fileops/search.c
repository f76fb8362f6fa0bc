#include "helpers/fileops/search.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pattern.h"
#include "base/text.h"
#include "helpers/fileops/contents.h"
#include "helpers/fileops/walk.h"

enum {
	SAMPLE_SIZE = 8000, /* as for Git, a file is binary if it has a NUL this early */
	LINE_SIZE_MAX = 1 << 20,
	SHOWN_MAX = 500, /* bytes of a line that matches */
};

struct search {
	struct pattern *pattern, *glob;
	char *line; /* with room for LINE_SIZE_MAX bytes and a NUL */
};

DEFINE_OWNED_AS(stream, FILE, fclose)

static void search_release(struct search *search)
{
	pattern_free(search->pattern);
	pattern_free(search->glob);
	free(search->line);
}

/* Adds the regular expression for the start of the glob, and returns the rest. */
static const char *translate_piece(const char *glob, unsigned *open_braces, struct buffer *into)
{
	static const struct {
		const char *glob, *expression;
	} pieces[] = { { "**/", "(.*/)?" }, { "**", ".*" }, { "*", "[^/]*" }, { "?", "[^/]" } };
	const char *bracket_end = *glob == '[' ? strchr(glob, ']') : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
		if (!text_after(glob, pieces[i].glob))
			continue;
		buffer_add_text(into, pieces[i].expression);
		return text_after(glob, pieces[i].glob);
	}
	if (bracket_end) {
		const char *set = glob + 1 + (glob[1] == '!');

		buffer_printf(into, "[%s%.*s]", glob[1] == '!' ? "^" : "", (int)(bracket_end - set),
			      set);
		return bracket_end + 1;
	}
	if (*glob == '{' || (*open_braces > 0 && strchr(",}", *glob))) {
		*open_braces = *open_braces + (*glob == '{') - (*glob == '}');
		buffer_add_text(into, *glob == '{' ? "(" : *glob == ',' ? "|" : ")");
		return glob + 1;
	}
	glob += glob[0] == '\\' && glob[1];
	buffer_printf(into, strchr(".^$+*?()[{|\\", *glob) ? "\\%c" : "%c", *glob);
	return glob + 1;
}

/* fnmatch() knows neither two stars nor braces. */
static int compile_glob(const char *glob, struct pattern **out, struct error *err)
{
	const char *rest = text_after(glob, "./") ? text_after(glob, "./") : glob;
	scoped(buffer) expression = { 0 };
	unsigned open_braces = 0;

	if (*glob == '/') {
		error_set(err, FAULT_USAGE,
			  "the glob '%s' starts with '/', and would match nothing", glob);
		return error_hint(err, "it counts from 'path', so give the directory there");
	}
	buffer_add_text(&expression, strchr(glob, '/') ? "^" : "(^|/)");
	while (*rest)
		rest = translate_piece(rest, &open_braces, &expression);
	buffer_add_text(&expression, "$");
	if (pattern_new(expression.data, out, err) < 0)
		return error_set(err, FAULT_USAGE, "the glob '%s' is malformed or too long", glob);
	return 0;
}

/* The message would quote the expression, which may be a secret that someone is looking for. */
static int compile_pattern(const char *expression, struct pattern **out, struct error *err)
{
	owned(char) quote = text_format("invalid regular expression '%s': ", expression);

	if (pattern_new(expression, out, err) == 0)
		return 0;
	if (text_after(err->text, quote))
		error_set(err, FAULT_USAGE, "invalid regular expression: %s",
			  text_after(err->text, quote));
	return error_hint(err, "it is read as by 'grep -E', so write \\( for a parenthesis");
}

enum content { CONTENT_TEXT, CONTENT_UTF16, CONTENT_BINARY };

static enum content classify(int fd)
{
	char sample[SAMPLE_SIZE];
	ssize_t got = pread(fd, sample, sizeof(sample), 0);

	if (got >= 2 && (memcmp(sample, "\xff\xfe", 2) == 0 || memcmp(sample, "\xfe\xff", 2) == 0))
		return CONTENT_UTF16;
	return got > 0 && memchr(sample, '\0', (size_t)got) ? CONTENT_BINARY : CONTENT_TEXT;
}

static void add_match(const char *path, uint64_t number, const char *line, struct buffer *fields)
{
	bool is_cut = strlen(line) > SHOWN_MAX;
	scoped(buffer) shown = { 0 };

	buffer_add(&shown, line, strnlen(line, SHOWN_MAX));
	answer_add_text(fields, path);
	answer_add_number(fields, number);
	answer_add_number(fields, is_cut);
	buffer_add(fields, line, is_cut ? contents_whole_characters(&shown) : shown.size);
	answer_add_text(fields, "");
}

/* Returns false if it could not read to the end, as at a line that is too long or has a NUL. */
static bool search_lines(const struct search *search, const char *path, FILE *file,
			 struct results *results)
{
	char *line = search->line;
	off_t start = 0; /* of the line in the file */

	for (uint64_t number = 1; fgets(line, LINE_SIZE_MAX + 1, file); number++) {
		size_t length = strcspn(line, "\n");
		const char *text = number == 1 ? text_after_byte_order_mark(line) : line;

		if (!line[length] && !(feof(file) && ftello(file) == start + (off_t)length))
			return false;
		start += (off_t)length + 1;
		line[length - (length > 0 && line[length - 1] == '\r')] = '\0';
		if (pattern_matches(search->pattern, text) && results_admit(results))
			add_match(path, number, text, &results->fields);
		if (!results_are_open(results))
			break;
	}
	return !ferror(file);
}

/* Returns false if the file may have text that was not searched. */
static bool search_file(const struct search *search, const char *path, FILE *file,
			struct results *results)
{
	switch (classify(fileno(file))) {
	case CONTENT_TEXT:
		return search_lines(search, path, file, results);
	case CONTENT_UTF16:
		return false;
	case CONTENT_BINARY:
		break;
	}
	return true;
}

static void search_entry(const struct walk_entry *entry, struct results *results, void *context)
{
	const struct search *search = context;
	scoped(error) ignored = { 0 };
	struct stat status;

	if (!S_ISREG(entry->status.st_mode) ||
	    (search->glob && !pattern_matches(search->glob, entry->below)))
		return;

	int fd = contents_open(entry->path, &status, &ignored);
	owned(stream) file = fd < 0 ? NULL : fdopen(fd, "r");

	if (!file || !search_file(search, entry->path, file, results))
		results->skipped++;
}

int search_run(const char *path, const struct search_query *query, struct buffer *answer,
	       struct error *err)
{
	scoped(search) search = { .line = xalloc(LINE_SIZE_MAX + 1) };
	scoped(results) results = results_start(query->limit);

	if (compile_pattern(query->pattern, &search.pattern, err) < 0 ||
	    (*query->glob && compile_glob(query->glob, &search.glob, err) < 0) ||
	    walk_run(path, &(struct walk){ UINT64_MAX, search_entry, &search }, &results, err) < 0)
		return -1;
	results_to_answer(&results, answer);
	return 0;
}
