#include "helpers/fileops/walk.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_kind.h"
#include "base/text.h"

struct walker {
	const struct walk *walk;
	struct results *results;
	size_t top_length; /* of what comes before an entry's `below` */
};

/* `prefix` is a directory's path with a final slash, or "". Those of its own go into `deeper`. */
static void visit_directory(const struct walker *walker, const char *prefix, struct strings *deeper)
{
	struct results *results = walker->results;
	scoped(strings) names = { 0 };
	scoped(error) ignored = { 0 };

	if (directory_list(*prefix ? prefix : ".", &names, &ignored) < 0)
		results->skipped++;
	list_each (name, &names) {
		owned(char) path = text_format("%s%s", prefix, *name);
		struct walk_entry entry = { path, path + walker->top_length };

		if (!results_are_open(results))
			return;
		if (lstat(path, &entry.status) < 0) {
			results->skipped += errno != ENOENT;
			continue;
		}
		walker->walk->visit(&entry, results, walker->walk->context);
		if (S_ISDIR(entry.status.st_mode) && !text_equal(*name, ".git"))
			strings_addf(deeper, "%s/", path);
	}
}

int walk_run(const char *path, const struct walk *walk, struct results *results, struct error *err)
{
	struct walk_entry top = { path, path_name(path) };
	scoped(strings) level = { 0 };

	if (stat(path, &top.status) < 0 || access(path, R_OK) < 0)
		return file_refuse(err, "read", path);
	if (!S_ISDIR(top.status.st_mode)) {
		walk->visit(&top, results, walk->context);
		return 0;
	}
	strings_addf(&level,
		     text_equal(path, ".")     ? "" :
		     text_ends_with(path, "/") ? "%s" :
						 "%s/",
		     path);

	const struct walker walker = { walk, results, strlen(level.items[0]) };

	for (uint64_t depth = 0; depth < walk->depth && level.count > 0; depth++) {
		struct strings deeper = { 0 };

		list_each (prefix, &level)
			if (!results->truncated)
				visit_directory(&walker, *prefix, &deeper);
		strings_release(&level);
		level = deeper;
	}
	return 0;
}

static void list_entry(const struct walk_entry *entry, struct results *results,
		       void *context UNUSED)
{
	mode_t mode = entry->status.st_mode;

	if (!results_admit(results))
		return;
	answer_add_text(&results->fields, entry->path);
	answer_add_text(&results->fields, S_ISREG(mode) ? "file" :
					  S_ISDIR(mode) ? "directory" :
					  S_ISLNK(mode) ? "symlink" :
							  "other");
	answer_add_number(&results->fields, S_ISREG(mode) ? (uint64_t)entry->status.st_size : 0);
}

int walk_list(const char *path, uint64_t depth, uint64_t limit, struct buffer *answer,
	      struct error *err)
{
	scoped(results) results = results_start(limit);

	if (walk_run(path, &(struct walk){ depth, list_entry }, &results, err) < 0)
		return -1;
	results_to_answer(&results, answer);
	return 0;
}
