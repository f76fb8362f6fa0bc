/* A spec file, from its bytes to releases. One document may extend another, or be its child. */
#include "fuzz.h"

#include "source/extends.h"
#include "source/resolve.h"
#include "spec/stack/audience.h"
#include "spec/stack/sources.h"

static int any_source(const void *context UNUSED, const struct source *source,
		      struct release_sources *found, struct error *err UNUSED)
{
	const char *path = source->path;
	owned(char) key = source_key(source);

	assert(path[0] != '/' && !text_after(path, "../") && !strstr(path, "/../"));
	pairs_set(&found->ids, key, "contents");
	return 0;
}

/* A stack that was accepted goes into a record, so it must come back from one unchanged. */
static void check_round_trip(const struct stack *stack)
{
	owned(json) json = stack_to_json(stack);
	owned(char) stored = json_pretty(json);
	owned(json) loaded = NULL;
	owned(stack) again = NULL;
	scoped(error) err = { 0 };

	if (json_parse(stored, strlen(stored), &loaded, &err) < 0 ||
	    stack_from_json(loaded, &again, &err) < 0)
		error_print(&err, stderr);
	assert(again && text_equal(again->digest, stack->digest));
}

/* Only a single lasting stack has domains, and only its parent makes a child public. */
static void check_audience(const struct stack *stack, const struct desired *desired)
{
	const struct stack *parent = stack->parent ? map_get(&desired->parents, stack->parent) :
						     NULL;

	list_each (service, &stack->services)
		assert(service->domains.count == 0 || (stack_is_lasting(stack) && !stack->slices));
	assert(!parent || stack_is_private(stack) || parent->children.access == AUDIENCE_PUBLIC);
}

static void fuzz(const char *bytes, size_t size, const char *text UNUSED)
{
	scoped(buffer) contents = { 0 };
	scoped(spec_files) files = { 0 };
	scoped(error) err = { 0 };
	owned(desired) desired = desired_new(NULL, NULL);
	const struct resolve_query query = { &files.by_path, "stacks", .locate = any_source };

	buffer_add(&contents, bytes, size);
	map_put(&files.by_path, "stacks/shop.yaml", spec_file_parse("stacks/shop.yaml", &contents));
	extends_apply(&files);
	assert(resolve_files(&query, desired, &err) == 0);
	list_each (problem, &desired->problems)
		assert(problem->line > 0 && problem->column > 0);
	list_each (entry, &desired->releases) {
		const struct release *release = entry->value;

		assert(!release->spec->parent || release->spec->ttl_s > 0);
		check_audience(release->spec, desired);
		if (release->terms.slice <= 1)
			check_round_trip(release->spec);
	}
}
