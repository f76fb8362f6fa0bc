#include "cli/mcp/diff_summary.h"

#include <string.h>

#include "base/text.h"
#include "cli/mcp/excerpt.h"

enum { LIST_MAX = 12 << 10, DEPTH_MAX = 32 };

/* A file, or all of the files below a directory. */
struct change {
	const char *path; /* a directory's ends with a slash */
	size_t length;	  /* of the path, which no NUL ends */
	size_t files, added, removed;
	bool is_binary;
};

struct changes {
	struct change *items;
	size_t count;
};

static void changes_release(struct changes *changes)
{
	free(changes->items);
}

/* A line is "ADDED\tREMOVED\tPATH", with a dash for each number if the file is binary. */
static void read_counts(const char *counts, struct changes *files)
{
	for (const char *line = counts, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
		const char *first_tab = memchr(line, '\t', (size_t)(end - line));
		const char *last_tab = memrchr(line, '\t', (size_t)(end - line));

		if (first_tab != last_tab)
			*list_add(files) = (struct change){ .path = last_tab + 1,
							    .length = (size_t)(end - last_tab - 1),
							    .files = 1,
							    .added = strtoul(line, NULL, 10),
							    .removed = strtoul(first_tab, NULL, 10),
							    .is_binary = *line == '-' };
	}
}

/* The length of the first `depth` names of the path. */
static size_t length_at_depth(const struct change *file, size_t depth)
{
	size_t length = 0;

	while (depth > 0 && length < file->length)
		depth -= file->path[length++] == '/';
	return length;
}

/* Git sorts the files, so those of one directory follow each other. */
static struct changes group_at_depth(const struct changes *files, size_t depth)
{
	struct changes groups = { 0 };
	struct change *group = NULL;

	list_each (file, files) {
		size_t length = length_at_depth(file, depth);

		if (!group || group->length != length ||
		    memcmp(group->path, file->path, length) != 0) {
			group = list_add(&groups);
			*group = (struct change){ file->path, length,
						  .is_binary = file->is_binary &&
							       length == file->length };
		}
		group->files++;
		group->added += file->added;
		group->removed += file->removed;
	}
	return groups;
}

/* Returns how many of them had no room. */
static size_t add_lines(struct buffer *list, const struct changes *changes)
{
	size_t left = changes->count;

	list_each (change, changes) {
		if (list->size + change->length > LIST_MAX)
			break;
		left--;
		excerpt_add(list, change->path, change->length);
		if (change->files > 1)
			buffer_printf(list, " | %zu files", change->files);
		if (change->is_binary)
			buffer_add_text(list, " | binary\n");
		else
			buffer_printf(list, " | +%zu -%zu\n", change->added, change->removed);
	}
	return left;
}

static bool has_room_for(const struct changes *changes)
{
	scoped(buffer) list = { 0 };

	return add_lines(&list, changes) == 0;
}

/* The deepest grouping that has room, unless that is one directory with everything in it. */
static size_t choose_depth(const struct changes *files)
{
	size_t count_above = 0;

	if (has_room_for(files))
		return SIZE_MAX;
	for (size_t depth = 1; depth < DEPTH_MAX; depth++) {
		scoped(changes) groups = group_at_depth(files, depth);

		if (!has_room_for(&groups))
			return count_above > 1 ? depth - 1 : depth;
		count_above = groups.count;
	}
	return DEPTH_MAX;
}

void diff_summary_add(struct buffer *text, const char *counts, bool is_cut)
{
	scoped(changes) files = { 0 };
	scoped(buffer) list = { 0 };
	size_t added = 0, removed = 0;

	read_counts(counts, &files);
	list_each (file, &files) {
		added += file->added;
		removed += file->removed;
	}

	scoped(changes) groups = group_at_depth(&files, choose_depth(&files));
	size_t unlisted = add_lines(&list, &groups);

	buffer_printf(text, "%s%zu file%s changed, +%zu -%zu lines\n%s", is_cut ? "more than " : "",
		      files.count, plural(files.count), added, removed, buffer_text(&list));
	if (unlisted > 0)
		buffer_printf(text, "[%zu more are not listed]\n", unlisted);
}
