/* Templates and `extends`, from spec files to releases. */
#include <fnmatch.h>

#include "base/text.h"
#include "model/known_allows.h"
#include "source/extends.h"
#include "source/locate.h"
#include "source/resolve.h"
#include "source/size_limits.h"
#include "spec/stack/document.h"
#include "spec/yaml/limits.h"
#include "support/specs.h"

DEFINE_OWNED(spec_file)

#define TEMPLATE "template: true\n"
#define EXTENDS "extends: base\n"
#define WORKER "services: {w: {command: run}}\n"

static struct spec_file *parse(const char *path, const char *text)
{
	scoped(buffer) contents = { 0 };

	buffer_add_text(&contents, text);
	return spec_file_parse(path, &contents);
}

/* Every directory exists, except "gone". */
static int locate(const void *context UNUSED, const struct source *source,
		  struct release_sources *found, struct error *err)
{
	if (text_equal(source->path, "gone"))
		return error_set(err, FAULT_MISSING, "no source");
	source_locate_by_name(source, found);
	return 0;
}

/* Of base.yaml, a.yaml and b.yaml, on a host that allows no egress. Any text may be NULL. */
static struct desired *resolve(const char *base, const char *a, const char *b)
{
	const char *const paths[] = { "base.yaml", "a.yaml", "b.yaml" };
	const char *const texts[] = { base, a, b };
	struct desired *desired = desired_new(NULL, NULL);
	const struct host_limits limits = { .max_ttl_s = LIMIT_TTL_S };
	scoped(spec_files) files = { 0 };
	scoped(error) err = { 0 };
	const struct resolve_query query = { &files.by_path, ".", NULL, &limits, locate };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (texts[i])
			map_put(&files.by_path, paths[i], parse(paths[i], texts[i]));
	extends_apply(&files);
	size_limits_apply(&files);
	assert_int_equal(resolve_files(&query, desired, &err), 0);
	return desired;
}

/* Stack `a` is the same as one that is written out in full. */
static void assert_merges_to(const char *base, const char *a, const char *b, const char *full)
{
	owned(desired) merged = resolve(base, a, b);
	owned(desired) written = resolve(NULL, full, NULL);

	problems_print(&merged->problems, stderr);
	problems_print(&written->problems, stderr);
	assert_int_equal(merged->problems.count, 0);
	assert_true(
		release_equal(map_get(&merged->releases, "a"), map_get(&written->releases, "a")));
}

/* The problems, each as "FILE:LINE: MESSAGE (HINT)", match a line each of the shell pattern. */
static void assert_problems(const struct desired *desired, const char *patterns)
{
	scoped(strings) expected = { 0 };

	strings_split(&expected, patterns, "\n");
	if (desired->problems.count != expected.count)
		problems_print(&desired->problems, stderr);
	assert_int_equal(desired->problems.count, expected.count);
	list_each (problem, &desired->problems) {
		const char *pattern = expected.items[problem - desired->problems.items];
		owned(char) found = text_format("%s:%u: %s (%s)", problem->file, problem->line,
						problem->message,
						problem->hint ? problem->hint : "");

		if (fnmatch(pattern, found, FNM_NOESCAPE) != 0)
			fail_msg("expected: %s\nfound: %s", pattern, found);
	}
}

/* Neither `a` nor `b` has a release. */
static void assert_invalid(const char *base, const char *a, const char *b, const char *patterns)
{
	owned(desired) desired = resolve(base, a, b);

	assert_problems(desired, patterns);
	assert_null(map_get(&desired->releases, "a"));
	assert_null(map_get(&desired->releases, "b"));
}

static void mappings_merge_and_other_values_are_replaced(void **state UNUSED)
{
	assert_merges_to(
		TEMPLATE "source: app\nenv: [A=a, B=b, C=c]\nbackup: {schedule: '0 3 * * *'}\n"
			 "children: {max: 3, state: true}\n"
			 "services: {web: {type: web, command: [x, y], ready: {http: /}}}\n",
		EXTENDS "env: {B: other, C: null}\nbackup: {keep: 3}\nchildren: {max: 4}\n"
			"services: {web: {port: 80, command: [z], ready: {command: ok}}}\n",
		NULL,
		"source: app\nenv: {A: a, B: other}\nbackup: {schedule: '0 3 * * *', keep: 3}\n"
		"children: {max: 4, state: true}\n"
		"services: {web: {type: web, port: 80, command: [z], ready: {command: ok}}}\n");
}

static void defaults_are_filled_in_only_after_the_merge(void **state UNUSED)
{
	assert_merges_to(TEMPLATE "source: {ref: v1}\nservices: {w: {type: web, port: 80}}\n",
			 EXTENDS "source: {repo: api}\nservices: {w: {type: store, command: db}}\n",
			 NULL,
			 "source: {repo: api, ref: v1}\n"
			 "services: {w: {type: store, port: 80, command: db}}\n");
}

static void null_removes_caps_and_services_with_their_after(void **state UNUSED)
{
	assert_merges_to(
		TEMPLATE "capacity: {memory: 1G, cpu: 1}\nservices:\n"
			 "  db: {command: db}\n  mail: {command: mail}\n"
			 "  x: {command: x, after: [db, mail]}\n"
			 "  y: {command: y, after: mail}\n",
		EXTENDS "capacity: {memory: null}\nservices: {mail: null}\n", NULL,
		"capacity: {cpu: 1}\n"
		"services: {db: {command: db}, x: {command: x, after: db}, y: {command: y}}\n");
}

static void a_chain_passes_on_all_but_names(void **state UNUSED)
{
	assert_merges_to(TEMPLATE "env: {A: base, B: base}\nsecrets: {KEY: host}\n" WORKER,
			 "extends: staging\nenv: {C: a}\n",
			 "name: staging\nrenamed_from: old\n" EXTENDS "env: {A: null, B: b}\n",
			 "env: {B: b, C: a}\nsecrets: {KEY: host}\n" WORKER);
	assert_merges_to(WORKER, EXTENDS "template: false\n", NULL, "template: false\n" WORKER);
}

static void it_can_be_a_parent_or_have_slices(void **state UNUSED)
{
	owned(desired) family = resolve(TEMPLATE WORKER "children: {}\n", EXTENDS, "parent: a\n");
	owned(desired) sliced = resolve(TEMPLATE WORKER "slices: 2\n", EXTENDS, NULL);

	assert_problems(family, "");
	assert_int_equal(family->releases.count, 2);
	assert_non_null(map_get(&family->releases, "b"));
	assert_int_equal(sliced->releases.count, 2);
	assert_non_null(map_get(&sliced->releases, "a-2"));
}

static void a_mistake_in_a_template_is_reported_once_at_its_line(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ WORKER "evn: {}\n", "base.yaml:3: unknown key 'evn' * (did you mean 'env'?)" },
		{ WORKER "ttl: soon\n", "base.yaml:3: 'ttl' *" },
		{ WORKER "env: {A: [\n", "base.yaml:*" },
		{ WORKER "source: gone\n", "base.yaml:3: source 'gone' is not in the repository*" },
		{ WORKER "egress: ['example.com:443']\n", "base.yaml:3: *example.com*" },
		{ WORKER "children:\n  defaults:\n    ttl: soon\n",
		  "base.yaml:5: 'ttl' *stack 'a' inherits this*" },
		{ "services:\n  w:\n    command: run\n    after: [db]\n",
		  "base.yaml:5: service 'w' is after 'db', * (stack 'a' inherits this)" },
		{ WORKER "extends: nothing\n", "base.yaml:3: 'extends' names 'nothing', which *" },
		{ WORKER "parent: shop\n", "base.yaml:3: a template cannot have 'parent' *" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) base = text_format(TEMPLATE "%s", cases[i][0]);

		assert_invalid(base, EXTENDS, EXTENDS, cases[i][1]);
	}
}

static void a_template_that_nothing_extends_is_checked_too(void **state UNUSED)
{
	assert_invalid(TEMPLATE "services: {w: {type: web}}\nenv: {A: '${B}'}\n", NULL, NULL, "");
	assert_invalid(TEMPLATE "services: {w: {port: high}}\n", NULL, NULL,
		       "base.yaml:2: 'port' *");
	assert_invalid("template: maybe\n", NULL, NULL, "base.yaml:1: 'template' *");
}

static void a_mistake_of_the_merge_names_the_other_side(void **state UNUSED)
{
	const char *base = TEMPLATE "services:\n  web: {type: web, command: run}\n";

	assert_invalid(base, "\n" EXTENDS, NULL,
		       "a.yaml:2: * needs 'port' (this is inherited from 'base', at base.yaml:3)");
	assert_invalid(base, EXTENDS "services:\n  web: {env: {A: a}}\n", NULL,
		       "a.yaml:3: * needs 'port' (the stack extends 'base', at base.yaml:1)");
	assert_invalid(TEMPLATE "services:\n  w: {command: run, port: 80, publish: 8080}\n",
		       EXTENDS, EXTENDS,
		       "a.yaml:1: port 8080 * at b.yaml:1 (* from 'base', at base.yaml:3)\n"
		       "b.yaml:1: port 8080 * at a.yaml:1 (* from 'base', at base.yaml:3)");
}

static void extends_must_name_one_document(void **state UNUSED)
{
	assert_invalid(
		TEMPLATE WORKER, "extends: bsae\n", NULL,
		"a.yaml:1: 'extends' names 'bsae', which is not declared (did you mean 'base'?)");
	assert_invalid(TEMPLATE WORKER, "extends: [base]\n", NULL, "a.yaml:1: 'extends' *");
	assert_invalid(TEMPLATE WORKER, EXTENDS, TEMPLATE "name: base\n",
		       "a.yaml:1: * which is declared at b.yaml:2 and at base.yaml:1 ()\n"
		       "b.yaml:2: template name 'base' is also claimed at base.yaml:1 ()\n"
		       "base.yaml:1: template name 'base' is also claimed at b.yaml:2 ()");
	assert_invalid("name: shop\nchildren: {}\n" WORKER "---\nparent: shop\n", EXTENDS, NULL,
		       "a.yaml:1: 'extends' names 'base', which is a child ()");
}

static void a_cycle_is_reported_once(void **state UNUSED)
{
	assert_invalid(TEMPLATE "extends: b\n", EXTENDS, WORKER EXTENDS,
		       "b.yaml:2: 'extends' goes round in a cycle: b -> base -> b ()");
	assert_invalid(NULL, "extends: a\n", NULL, "a.yaml:1: * cycle: a -> a ()");
}

static void a_chain_has_a_limit(void **state UNUSED)
{
	scoped(buffer) base = { 0 };

	buffer_add_text(&base, TEMPLATE "name: t1\n" WORKER);
	for (unsigned n = 2; n <= LIMIT_EXTENDS_DEPTH; n++)
		buffer_printf(&base, "---\n" TEMPLATE "name: t%u\nextends: t%u\n", n, n - 1);

	owned(char) longest = text_format("extends: t%d\n", LIMIT_EXTENDS_DEPTH);
	owned(desired) desired = resolve(buffer_text(&base), longest, "extends: a\n");

	assert_problems(desired, "b.yaml:1: 'extends' passes the limit of 10 *");
	assert_non_null(map_get(&desired->releases, "a"));
}

static void an_invalid_stack_still_bounds_its_children(void **state UNUSED)
{
	const char *own = EXTENDS "children: {max: 2}\n";
	owned(desired) typo = resolve(TEMPLATE "evn: {}\nchildren: {secrets: [KEY]}\n", own, NULL);
	owned(desired) missing = resolve(NULL, own, NULL);
	owned(desired) garbled = resolve(TEMPLATE "children: [KEY]\n", own, NULL);
	const struct stack *parent = map_get(&typo->parents, "a");

	assert_int_equal(parent->children.max, 2);
	assert_int_equal(parent->children.secrets.count, 1);
	/* Its own part alone would withdraw the template's secret. */
	assert_null(map_get(&missing->parents, "a"));
	assert_null(map_get(&garbled->parents, "a"));
	assert_false(missing->knows_parents || garbled->knows_parents);
}

static void a_misspelled_key_lets_no_part_of_children_pass_for_the_whole(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "extend: base\nchildren: {max: 2}\n", NULL },
		{ EXTENDS "chidlren: {egress: []}\n", NULL },
		{ "extends: b\nchildren: {max: 2}\n", TEMPLATE "extnds: base\n" },
		{ "extends: b\nchildren: {max: 2}\n", TEMPLATE "childrn: {secrets: [KEY]}\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(desired) desired = resolve(TEMPLATE WORKER "children: {secrets: [KEY]}\n",
						 cases[i][0], cases[i][1]);

		assert_null(map_get(&desired->parents, "a"));
		assert_false(desired->knows_parents);
	}

	owned(desired) linked = resolve(TEMPLATE WORKER
					"links: {db: x/db}\nchildren: {links: [db]}",
					EXTENDS "lniks: {db: y/db}\n", NULL);
	const struct stack *parent = map_get(&linked->parents, "a");

	assert_int_equal(parent->links.count, 0);
}

#define TARGET(keys) "services: {db: {command: run, port: 80" keys "}}\n"
#define LINKER WORKER "links: {db: a/db}\n"

static bool withdraws_from_b(const char *base, const char *a)
{
	owned(desired) desired = resolve(base, a, LINKER);

	assert_null(map_get(&desired->releases, "a"));
	return known_allows_exclude(&desired->allows, "a", "db", "b");
}

static void a_mistake_around_a_template_cuts_no_link(void **state UNUSED)
{
	const char *without = TEMPLATE TARGET(""), *with = TEMPLATE TARGET(", allow: [b]");
	const char *with_other = TEMPLATE TARGET(", allow: [other]");

	assert_false(withdraws_from_b("services: [", EXTENDS TARGET("")));
	assert_false(withdraws_from_b(NULL, EXTENDS TARGET("")));
	assert_false(withdraws_from_b(with, "extend: base\n" TARGET("")));
	assert_false(withdraws_from_b(without, EXTENDS "servcies: {db: {allow: [b]}}\n"));
	assert_false(withdraws_from_b(without, EXTENDS "services: {bd: {allow: [b]}}\n"));
	assert_false(withdraws_from_b(with_other, EXTENDS "services: {db: {alow: [b]}}\n"));
	assert_true(withdraws_from_b(with, EXTENDS "evn: {}\nservices: {db: {allow: []}}\n"));
	assert_true(withdraws_from_b("services: [", EXTENDS "services: {db: {allow: []}}\n"));
}

static void a_misspelled_port_does_not_move_a_link_to_the_templates(void **state UNUSED)
{
	const char *base = TEMPLATE TARGET(", allow: [b]");
	owned(desired) unrelated = resolve(base, EXTENDS "evn: {}\n", LINKER);

	assert_non_null(map_get(&unrelated->releases, "b"));
	assert_invalid(base, EXTENDS "services: {db: {prot: 81}}\n", LINKER,
		       "a.yaml:2: unknown key 'prot' *\nb.yaml:2: * whose port is unknown *");
	assert_invalid(base, EXTENDS "servcies: {db: {port: 81}}\n", LINKER,
		       "a.yaml:2: unknown key *\nb.yaml:2: * whose port is unknown *");
}

static void what_is_inherited_is_counted_before_it_is_copied(void **state UNUSED)
{
	scoped(buffer) base = { 0 };
	scoped(buffer) many = { 0 };
	scoped(spec_files) files = { 0 };
	size_t bytes = 0;

	buffer_printf(&base, TEMPLATE WORKER "x-filler: %0900000d\n", 0);
	buffer_add_text(&base, "---\nname: small\n" TEMPLATE WORKER);
	for (unsigned n = 0; n < 100; n++)
		buffer_printf(&many, "---\nname: s%u\n" EXTENDS, n);
	map_put(&files.by_path, "base.yaml", parse("base.yaml", buffer_text(&base)));
	map_put(&files.by_path, "a.yaml", parse("a.yaml", buffer_text(&many)));
	map_put(&files.by_path, "b.yaml", parse("b.yaml", "extends: small\n"));
	extends_apply(&files);

	const struct spec_file *huge = map_get(&files.by_path, "a.yaml");

	list_each (document, &huge->documents)
		bytes += document->size.whole.bytes;
	assert_in_range(bytes, 1, LIMIT_TOTAL_TEXT_BYTES);
	assert_string_equal(
		huge->problems.items[0].message,
		"the stacks with 'extends' together pass the limit of 16777216 bytes of text");
	assert_non_null(spec_file_find(map_get(&files.by_path, "b.yaml"), "b"));
}

static struct spec_file *expand_with(struct spec_file *file, const char *base, const char *other)
{
	scoped(spec_files) files = { 0 };

	map_put(&files.by_path, file->path, spec_file_ref(file));
	map_put(&files.by_path, "base.yaml", parse("base.yaml", base));
	map_put(&files.by_path, "other.yaml", parse("other.yaml", other));
	extends_apply(&files);
	return spec_file_ref(map_get(&files.by_path, file->path));
}

static void a_file_is_merged_again_only_if_its_template_changes(void **state UNUSED)
{
	owned(spec_file) file = parse("a.yaml", EXTENDS);
	owned(spec_file) first = expand_with(file, TEMPLATE WORKER, WORKER);
	owned(spec_file) same = expand_with(file, TEMPLATE WORKER, WORKER "ttl: 1h\n");
	owned(spec_file) changed = expand_with(file, TEMPLATE WORKER "ttl: 1h\n", WORKER);

	assert_ptr_equal(first, same);
	assert_int_equal(spec_file_find(first, "a")->ttl_s, 0);
	assert_int_equal(spec_file_find(changed, "a")->ttl_s, 3600);
}

static void only_a_spec_file_can_use_the_keys(void **state UNUSED)
{
	static const char *const documents[] = {
		"{\"extends\": \"base\", \"services\": {\"w\": {\"command\": \"run\"}}}",
		"{\"parent\": \"shop\", \"template\": true}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(documents); i++) {
		owned(json) json = json_loads(documents[i], 0, NULL);
		owned(yaml_node) root = yaml_node_from_json(json, (struct position){ 1, 1 });
		scoped(problems) problems = { 0 };

		stack_free(document_declare(root, "a", &(struct report){ "", &problems }));
		assert_int_equal(problems.count, 1);
		assert_true(text_ends_with(problems.items[0].message,
					   "works only in the repository's spec files"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mappings_merge_and_other_values_are_replaced),
		cmocka_unit_test(defaults_are_filled_in_only_after_the_merge),
		cmocka_unit_test(null_removes_caps_and_services_with_their_after),
		cmocka_unit_test(a_chain_passes_on_all_but_names),
		cmocka_unit_test(it_can_be_a_parent_or_have_slices),
		cmocka_unit_test(a_mistake_in_a_template_is_reported_once_at_its_line),
		cmocka_unit_test(a_template_that_nothing_extends_is_checked_too),
		cmocka_unit_test(a_mistake_of_the_merge_names_the_other_side),
		cmocka_unit_test(extends_must_name_one_document),
		cmocka_unit_test(a_cycle_is_reported_once),
		cmocka_unit_test(a_chain_has_a_limit),
		cmocka_unit_test(an_invalid_stack_still_bounds_its_children),
		cmocka_unit_test(a_misspelled_key_lets_no_part_of_children_pass_for_the_whole),
		cmocka_unit_test(a_mistake_around_a_template_cuts_no_link),
		cmocka_unit_test(a_misspelled_port_does_not_move_a_link_to_the_templates),
		cmocka_unit_test(what_is_inherited_is_counted_before_it_is_copied),
		cmocka_unit_test(a_file_is_merged_again_only_if_its_template_changes),
		cmocka_unit_test(only_a_spec_file_can_use_the_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
