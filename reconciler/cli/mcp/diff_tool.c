/* The tool `diff`, which gives a summary in place of what does not fit of a long patch. */
#include <string.h>

#include "base/base64.h"
#include "base/json_bytes.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/mcp/excerpt.h"
#include "cli/mcp/tools.h"

#define FILE_HEADER "diff --git "
#define REPO_HEADER "# "

enum { SUMMARY_MAX = 12 << 10 };

/* The lines of a patch that are about one file, or the line that names a repository. */
struct part {
	char *path; /* NULL for that line */
	const char *start;
	size_t size;
	size_t added, removed;
	bool is_binary, has_hunks;
	bool is_shown;
};

struct parts {
	struct part *items;
	size_t count;
};

static void parts_release(struct parts *parts)
{
	list_each (part, parts)
		free(part->path);
	free(parts->items);
}

/*
 * The names are "a/PATH b/PATH", with one path twice, since the patch has no renames. Git puts a
 * name with unusual characters in quotes and escapes those, and the escapes stay.
 */
static char *path_in_header(const char *names, size_t length)
{
	size_t quote = *names == '"', prefix = quote + strlen("a/"), first = length / 2;

	return first > prefix + quote ? text_slice(names + prefix, first - prefix - quote) :
					text_copy("");
}

static void count_line(struct part *part, const char *line)
{
	part->is_binary = part->is_binary || text_after(line, "GIT binary patch\n");
	part->has_hunks = part->has_hunks || text_after(line, "@@ ");
	part->added += part->has_hunks && *line == '+';
	part->removed += part->has_hunks && *line == '-';
}

static void split(const struct buffer *patch, struct parts *parts)
{
	for (size_t at = 0, length = 0; at < patch->size; at += length) {
		const char *line = patch->data + at, *names = text_after(line, FILE_HEADER);
		const char *newline = memchr(line, '\n', patch->size - at);
		const char *end = newline ? newline : patch->data + patch->size;

		length = (size_t)(end - line) + (newline != NULL);
		if (names || text_after(line, REPO_HEADER) || parts->count == 0)
			*list_add(parts) = (struct part){
				names ? path_in_header(names, (size_t)(end - names)) : NULL, line
			};
		parts->items[parts->count - 1].size += length;
		count_line(&parts->items[parts->count - 1], line);
	}
}

static bool is_at_or_below(const char *path, const char *wanted)
{
	const char *rest = text_after(path, wanted);

	return rest && (!*rest || *rest == '/' || !*wanted || text_ends_with(wanted, "/"));
}

/* Cuts the patch down to the files at or below a path. */
static int select_files(struct buffer *patch, const char *wanted, struct error *err)
{
	scoped(parts) parts = { 0 };
	struct buffer selected = { 0 };
	size_t files = 0;

	split(patch, &parts);
	list_each (part, &parts) {
		if (part->path && !is_at_or_below(part->path, wanted))
			continue;
		files += part->path != NULL;
		buffer_add(&selected, part->start, part->size);
	}
	buffer_release(patch);
	*patch = selected;
	if (files > 0)
		return 0;
	error_set(err, FAULT_MISSING, "nothing has changed at or below '%s'", wanted);
	return error_hint(err, "a path counts from the top of the repository, as in the patch");
}

/* A patch with escapes would not apply. */
static void add_patch(struct tool_run *run, const char *bytes, size_t size)
{
	if (excerpt_is_text(bytes, size)) {
		buffer_add(&run->text, bytes, size);
		return;
	}

	owned(char) encoded = base64_encode(&(struct buffer){ (char *)bytes, size });

	buffer_printf(&run->text, "The patch is not UTF-8. In base64:\n%s", encoded);
}

static int add_page(struct tool_run *run, const struct buffer *patch, size_t offset,
		    struct error *err)
{
	if (offset > patch->size)
		return error_set(err, FAULT_INPUT,
				 "'offset' is beyond the patch, which has %zu bytes", patch->size);

	const char *start = buffer_text(patch) + offset;
	size_t size = excerpt_fit(start, patch->size - offset, EXCERPT_MAX);

	add_patch(run, start, size);
	if (offset + size < patch->size)
		tool_add_note(run, "%zu more bytes follow; call diff again with 'offset': %zu",
			      patch->size - offset - size, offset + size);
	return 0;
}

static void add_summary_line(struct tool_run *run, const struct part *part)
{
	excerpt_add(&run->text, part->path, strlen(part->path));
	if (part->is_binary)
		buffer_add_text(&run->text, " | binary");
	else
		buffer_printf(&run->text, " | +%zu -%zu", part->added, part->removed);
	buffer_add_text(&run->text, part->is_shown ? "\n" : " | left out\n");
}

static void add_summary(struct tool_run *run, const struct parts *parts, size_t size)
{
	size_t files = 0, added = 0, removed = 0, unlisted = 0;

	list_each (part, parts) {
		files += part->path != NULL;
		added += part->added;
		removed += part->removed;
	}
	buffer_printf(&run->text, "%zu file%s changed, +%zu -%zu lines, in a patch of %zu bytes\n",
		      files, plural(files), added, removed, size);
	list_each (part, parts)
		if (part->path && run->text.size < SUMMARY_MAX)
			add_summary_line(run, part);
		else if (part->path)
			unlisted++;
	if (unlisted > 0)
		tool_add_note(run, "%zu more files are not listed", unlisted);
	tool_add_note(run, "the patch below is not complete; call diff with a 'path' for a file or "
			   "directory, or with 'offset': 0 for all of it in pages");
}

/* Files are shown whole or not at all, so what is shown is still a patch. */
static void add_files_that_fit(struct tool_run *run, const struct parts *parts, size_t size)
{
	scoped(buffer) shown = { 0 };

	list_each (part, parts) {
		part->is_shown = shown.size + part->size <= EXCERPT_MAX &&
				 excerpt_is_text(part->start, part->size);
		if (part->is_shown)
			buffer_add(&shown, part->start, part->size);
	}
	add_summary(run, parts, size);
	buffer_add_text(&run->text, buffer_text(&shown));
}

static bool has_other_path(const struct parts *parts, const char *path)
{
	list_each (part, parts)
		if (part->path && !text_equal(part->path, path))
			return true;
	return false;
}

static int diff(struct tool_run *run, struct error *err)
{
	const char *path = json_get_text(run->arguments, "path");
	const json_t *offset = json_object_get(run->arguments, "offset");
	scoped(buffer) patch = { 0 };
	scoped(parts) parts = { 0 };
	owned(json) reply = NULL;

	if (client_call_stack(run->cli, "GET", run->stack, "/diff", NULL, &reply, err) < 0 ||
	    json_get_bytes(reply, "patch", &patch, err) < 0 ||
	    (path && select_files(&patch, path, err) < 0))
		return -1;
	split(&patch, &parts);
	if (offset || patch.size <= EXCERPT_MAX || !has_other_path(&parts, path))
		return add_page(run, &patch, (size_t)json_integer_value(offset), err);
	add_files_that_fit(run, &parts, patch.size);
	return 0;
}

const struct tool tool_diff = {
	"diff",
	diff,
	EFFECT_READS,
	"Gives what has changed in a stack's /src, as a patch for git apply at the top of the "
	"source's repository. If the stack uses several, a line that starts with # names that of "
	"each part. Beyond 32 KiB, it gives a list of the changed files, and the patch of those "
	"that fit.",
	{ PARAMETER_STACK,
	  { "path", TYPE_STRING, "Only this file or directory, named as in the patch." },
	  { "offset", TYPE_INTEGER, "Give up to 32 KiB from this byte on, with no list." } },
};
