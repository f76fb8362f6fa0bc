#include "git/diff_text.h"

#include "base/text.h"
#include "git/library.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum { FILE_BYTES_MAX = 4 << 20 };

DEFINE_OWNED_AS(git_diff, git_diff, git_diff_free)

struct printer {
	struct buffer *text;
	size_t limit;
	bool truncated;
};

static void add_as_utf8(struct buffer *text, const char *bytes, size_t size)
{
	scoped(buffer) ended = { 0 };

	/* The NUL that this adds keeps a character from being read beyond the end. */
	buffer_add(&ended, bytes, size);
	for (size_t at = 0; at < size;) {
		size_t length = ended.data[at] ? text_character_length(ended.data + at) : 0;

		if (length > 0)
			buffer_add(text, ended.data + at, length);
		else
			buffer_add_text(text, REPLACEMENT_CHARACTER);
		at += MAX(length, 1);
	}
}

static int print_line(const git_diff_delta *file UNUSED, const git_diff_hunk *hunk UNUSED,
		      const git_diff_line *line, void *context)
{
	struct printer *printer = context;
	scoped(buffer) printed = { 0 };

	if (line->origin == GIT_DIFF_LINE_CONTEXT || line->origin == GIT_DIFF_LINE_ADDITION ||
	    line->origin == GIT_DIFF_LINE_DELETION)
		buffer_add(&printed, &line->origin, 1);
	add_as_utf8(&printed, line->content, line->content_len);
	printer->truncated = printer->text->size + printed.size > printer->limit;
	if (printer->truncated)
		return GIT_EUSER;
	buffer_add(printer->text, printed.data, printed.size);
	return 0;
}

int diff_text_add(struct repo *repo, const char *from, const char *to, size_t limit,
		  struct buffer *text, bool *truncated, struct error *err)
{
	const git_diff_options options = { .version = GIT_DIFF_OPTIONS_VERSION,
					   .context_lines = 3,
					   .max_size = FILE_BYTES_MAX };
	struct printer printer = { text, limit };
	owned(git_tree) before = NULL;
	owned(git_tree) after = NULL;
	owned(git_diff) diff = NULL;

	if (tree_load_at(repo, from, ".", &before, err) < 0 ||
	    tree_load_at(repo, to, ".", &after, err) < 0)
		return -1;
	if (git_diff_tree_to_tree(&diff, repo->git, before, after, &options) < 0 ||
	    (git_diff_print(diff, GIT_DIFF_FORMAT_PATCH, print_line, &printer) < 0 &&
	     !printer.truncated))
		return error_git(err, "cannot compare commits %.7s and %.7s", from, to);
	*truncated = printer.truncated;
	return 0;
}
