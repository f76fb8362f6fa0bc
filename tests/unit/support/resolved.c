#include "resolved.h"

#include <fnmatch.h>

#include "base/text.h"
#include "source/extends.h"
#include "source/incumbents.h"
#include "source/resolve.h"
#include "specs.h"

const struct host_limits host_with_front = {
	.has_front = true,
	.url = "https://{service}--{stack}.Preview.test:8443",
	.console_name = "console.test",
};
const struct host_limits host_without_front = { 0 };

struct desired *resolved_from(const struct host_limits *limits, const struct desired *running,
			      const char *a, const char *b, const char *c)
{
	const char *const paths[] = { "a.yaml", "b.yaml", "c.yaml" };
	const char *const texts[] = { a, b, c };
	struct desired *desired = desired_new(NULL, NULL);
	scoped(spec_files) files = { 0 };
	scoped(pairs) incumbents = { 0 };
	scoped(error) err = { 0 };
	const struct resolve_query query = { &files.by_path, ".", &incumbents, limits };

	if (running)
		incumbents_add_all(&incumbents, &running->releases);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		scoped(buffer) contents = { 0 };

		if (!texts[i])
			continue;
		buffer_add_text(&contents, texts[i]);
		map_put(&files.by_path, paths[i], spec_file_parse(paths[i], &contents));
	}
	extends_apply(&files);
	assert_int_equal(resolve_files(&query, desired, &err), 0);
	return desired;
}

void resolved_assert(const struct desired *desired, const char *pattern)
{
	scoped(strings) names = { 0 };
	scoped(strings) lines = { 0 };
	scoped(strings) patterns = { 0 };

	list_each (entry, &desired->releases)
		strings_add(&names, entry->key);

	owned(char) stacks = strings_join(&names, " ");

	strings_add(&lines, *stacks ? stacks : "none");
	list_each (problem, &desired->problems)
		strings_addf(&lines, "%s:%u: %s (%s)", problem->file, problem->line,
			     problem->message, problem->hint ? problem->hint : "");
	strings_split(&patterns, pattern, "\n");

	owned(char) found = strings_join(&lines, "\n");

	if (lines.count != patterns.count || fnmatch(pattern, found, FNM_NOESCAPE) != 0)
		fail_msg("expected:\n%s\nfound:\n%s", pattern, found);
}
