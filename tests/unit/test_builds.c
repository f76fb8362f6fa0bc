#include "node/storage/builds.h"
#include "support/specs.h"

#define LASTING "source: app\nbuild: {command: make}\nservices: {w: {command: run}}\n"
#define TEMPORARY LASTING "ttl: 1h\n"

/* All of them build the same tree in the same way. */
static const struct maker {
	const char *spec, *revision;
	struct origin origin;
} makers[] = {
	{ LASTING, "c1", { ORIGIN_MAIN } },
	{ TEMPORARY, "c1", { ORIGIN_MAIN } },
	{ TEMPORARY, "c1", { ORIGIN_PULL, "1", .actor = "gitea:a" } },
	{ TEMPORARY, "c2", { ORIGIN_PULL, "1", .actor = "gitea:a" } },
	{ TEMPORARY, "c1", { ORIGIN_PULL, "2", .actor = "gitea:b" } },
	{ TEMPORARY, "c1", { ORIGIN_REQUEST, .actor = "key:a" } },
	{ TEMPORARY, "c1", { ORIGIN_REQUEST, .actor = "key:b" } },
};

static struct release *release_of(const struct maker *maker)
{
	owned(stack) spec = specs_read(maker->spec);
	scoped(release_sources) sources = { 0 };

	pairs_set(&sources.ids, "app", "tree");
	return release_new(spec, &(struct terms){ .origin = maker->origin }, &sources,
			   maker->revision, "stacks", "stacks/shop.yaml");
}

static void only_a_lasting_stack_builds_for_other_origins(void **state UNUSED)
{
	for (size_t from = 0; from < ARRAY_SIZE(makers); from++) {
		for (size_t to = 0; to < ARRAY_SIZE(makers); to++) {
			owned(release) maker = release_of(&makers[from]);
			owned(release) waiter = release_of(&makers[to]);

			assert_int_equal(builds_are_coming("/nonexistent", waiter, maker),
					 from == 0 || from == to);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_lasting_stack_builds_for_other_origins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
