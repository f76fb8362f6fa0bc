/* Children, slices and limits, from spec files to releases. */
#include <fnmatch.h>

#include "base/text.h"
#include "source/resolve.h"
#include "spec/stack/bounds.h"
#include "support/specs.h"

static const char shop[] =
	"env: {A: a, B: b, URL: 'db://${PASSWORD}', PAY: 'key ${PAY_KEY}'}\n"
	"secrets: {PASSWORD: state, PAY_KEY: host}\n"
	"capacity: {cpu: 2, memory: 4G}\n"
	"egress: [pay.example.com:443]\n"
	"services:\n"
	"  db: {command: db, capacity: {memory: 3G}}\n"
	"  api: {type: web, command: api, port: 80, publish: 8080, ready: {http: /},\n"
	"        after: [db, report]}\n"
	"  report: {command: report}\n"
	"children: {max: 3, max_ttl: 2h, state: [pg, pg/base], on_clone: scrub,\n"
	"  capacity: {memory: 2G}, egress: ['*.example.org:443'], secrets: [PAY_KEY],\n"
	"  defaults: {env: {B: default}, services: {report: null}}}\n";

#define WORKER "services: {w: {command: a}}\n"

static struct spec_file *parse(const char *path, const char *text)
{
	scoped(buffer) contents = { 0 };

	buffer_add_text(&contents, text);
	return spec_file_parse(path, &contents);
}

static struct desired *resolve_parsed(struct spec_file *parent, struct spec_file *child,
				      const struct host_limits *limits)
{
	struct desired *desired = desired_new(NULL, NULL);
	scoped(map) files = { 0 };
	scoped(error) err = { 0 };

	map_put(&files, parent->path, parent);
	map_put(&files, child->path, child);
	assert_int_equal(resolve_files(&(struct resolve_query){ &files, ".", .limits = limits },
				       desired, &err),
			 0);
	list_each (entry, &desired->releases) {
		const struct release *release = entry->value;
		owned(json) json = stack_to_json(release->spec);
		owned(stack) again = NULL;

		assert_int_equal(stack_from_json(json, &again, &err), 0);
		assert_string_equal(again->digest, release->spec->digest);
	}
	return desired;
}

DEFINE_OWNED(spec_file)

/* Of shop.yaml and kid.yaml. Every stack must also survive its JSON form. */
static struct desired *resolve(const char *parent, const char *child,
			       const struct host_limits *limits)
{
	owned(spec_file) first = parse("shop.yaml", parent);
	owned(spec_file) second = parse("kid.yaml", child);

	return resolve_parsed(first, second, limits);
}

static struct release *kid_of(const char *parent, const char *child)
{
	owned(desired) desired = resolve(parent, child, NULL);

	problems_print(&desired->problems, stderr);
	assert_int_equal(desired->problems.count, 0);
	return release_ref(map_get(&desired->releases, "kid"));
}

/* The path is keys joined by dots. An absent value is "". */
static void assert_value(const struct stack *stack, const char *path, const char *expected)
{
	owned(json) json = stack_to_json(stack);
	scoped(strings) keys = { 0 };
	json_t *value = json;

	strings_split(&keys, path, ".");
	list_each (key, &keys)
		value = json_object_get(value, *key);

	owned(char) text = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT) :
				   text_copy("");

	for (char *at = text; *at; at++)
		if (*at == '"')
			*at = '\'';
	assert_string_equal(text, expected);
}

static void assert_refused(const struct desired *desired, const char *pattern)
{
	scoped(buffer) all = { 0 };

	list_each (problem, &desired->problems)
		buffer_printf(&all, "%s:%u:%u: %s (%s);", problem->file, problem->line,
			      problem->column, problem->message,
			      problem->hint ? problem->hint : "");
	if (fnmatch(pattern, buffer_text(&all), 0) != 0)
		fail_msg("'%s' is not like '%s'", buffer_text(&all), pattern);
	assert_null(map_get(&desired->releases, "kid"));
}

static void a_child_overrides_key_by_key(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{ "", "env", "{'A':'a','B':'default','URL':'db://${PASSWORD}'}" },
		{ "", "secrets", "{'PASSWORD':'state'}" },
		{ "", "capacity", "{'cpu':2,'memory':'2G','tasks':2048,'disk':'10G'}" },
		{ "", "services.db.capacity", "{'memory':'2G'}" },
		{ "", "services.api.after", "['db']" },
		{ "", "services.api.publish", "true" },
		{ "", "services.report", "" },
		{ "", "egress", "" },
		{ "", "children", "" },
		{ "", "ttl", "'2h'" },
		{ "ttl: 5m", "ttl", "'5m'" },
		{ "env: {A: null, URL: null, B: own}", "env", "{'B':'own'}" },
		{ "env: [A=own]", "env", "{'A':'own','B':'default','URL':'db://${PASSWORD}'}" },
		{ "secrets: {PAY_KEY: host}", "env.PAY", "'key ${PAY_KEY}'" },
		{ "secrets: {PAY_KEY: generate}", "env.PAY", "'key ${PAY_KEY}'" },
		{ "capacity: null", "capacity.cpu", "2" },
		{ "capacity: {cpu: null}", "capacity.cpu", "2" },
		{ "services: {db: {capacity: null}}", "services.db.capacity", "{'memory':'2G'}" },
		{ "capacity: {memory: 64M}", "services.db.capacity", "{'memory':'64M'}" },
		{ "services: {db: {capacity: {tasks: 5000}}}", "capacity.tasks", "5000" },
		{ "services: {db: null}", "services.api.after", "" },
		{ "services: {db: {type: job}}", "services.db.timeout", "'15m'" },
		{ "services: {db: {type: web, port: 1}}", "services.db.publish", "true" },
		{ "services: {api: {ready: {command: a}}}", "services.api.ready",
		  "{'command':'a'}" },
		{ "egress: [A.b.example.org:443]", "egress", "['a.b.example.org:443']" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) text = text_format("parent: shop\n%s", cases[i][0]);
		owned(release) kid = kid_of(shop, text);

		assert_value(kid->spec, cases[i][1], cases[i][2]);
	}
}

static void a_child_is_refused_what_it_may_not_have(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "ttl: 3h", "2:1: 'ttl' asks for 3h, but parent 'shop' allows 2h*" },
		{ "capacity: {memory: 3G}", "2:12: *asks for 3G, but parent 'shop' allows 2G*" },
		{ "capacity: {cpu: 2.5}", "2:12: *asks for 2.5, but parent 'shop' allows 2 *" },
		{ "services: {db: {capacity: {memory: 3G}}}", "2:28: *for 3G*allows 2G*" },
		{ "egress: [pay.example.com:443]",
		  "2:1: *pay.example.com:443*only ?.example.org*" },
		{ "egress: [example.org:443]", "2:1: 'egress' asks*" },
		{ "egress: [badexample.org:443]", "2:1: 'egress' asks*" },
		{ "egress: ['a.example.org:*']", "2:1: 'egress' asks*" },
		{ "egress: ['*:443']", "2:1: 'egress' asks*" },
		{ "secrets: {OTHER: host}", "2:11: 'secrets.OTHER' *allows only PAY_KEY*" },
		{ "children: {}", "2:1: a child cannot be a parent*" },
		{ "services: {api: {publish: 81}}", "2:18: a child cannot pick a port*" },
		{ "servics: null", "2:1: unknown key*" },
		{ "secrets: {PASSWORD: null}", "1:9: variable 'URL' *inherited from 'shop'*" },
		{ "services: {api: {after: [report]}}", "2:18: *which is no service*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) text = text_format("parent: shop\n%s", cases[i][0]);
		owned(char) pattern = text_format("kid.yaml:%s", cases[i][1]);
		owned(desired) desired = resolve(shop, text, NULL);

		assert_refused(desired, pattern);
		assert_int_equal(desired->problems.count, 1);
	}
}

static void a_family_that_makes_no_sense_is_refused(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{ shop, "parent: shob", "kid.yaml:1:1: parent 'shob' is not declared (*'shop'?);" },
		{ shop, "parent: kid", "*parent 'kid' is a child itself*" },
		{ WORKER, "parent: shop", "kid.yaml:1:1: parent 'shop' has no 'children'*" },
		{ WORKER "children: {defaults: {env: {1: a}}}", "parent: shop",
		  "kid.yaml:1:1: parent 'shop' is invalid*shop.yaml:2:29: *" },
		{ WORKER "children: {defaults: {ttl: 2d}}", "parent: shop",
		  "*shop.yaml:2:23: 'ttl' asks for 2d*allows 1d*" },
		{ WORKER "children: {defaults: {name: a}}", "",
		  "shop.yaml:2:23: *takes no 'name'*" },
		{ WORKER "slices: 2\nchildren: {}", "", "*'slices' cannot be a parent*" },
		{ "slices: 2\nservices: {w: {command: a, port: 1, publish: 1}}", "",
		  "*cannot pick*" },
		{ WORKER "slices: 2\nname: pr", "", "*cannot name the slices*reserved*" },
		{ WORKER "slices: 10\nname: a2345678901234567890123456789012345678", "",
		  "*cannot name the slices*at most 40*" },
		{ WORKER "slices: 2", WORKER "name: shop-2",
		  "kid.yaml:2:1: *'shop-2' is also claimed*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(desired) desired = resolve(cases[i][0], cases[i][1], NULL);

		assert_refused(desired, cases[i][2]);
	}
}

static void each_slice_has_its_parents_terms(void **state UNUSED)
{
	owned(desired) desired = resolve(shop, "{parent: shop, slices: 2}", NULL);
	const struct release *second = map_get(&desired->releases, "kid-2");
	const struct terms *terms = &second->terms;

	assert_int_equal(desired->releases.count, 3);
	assert_int_equal(terms->slice, 2);
	assert_int_equal(terms->max, 3);
	assert_int_equal(terms->shared_cap.cpu_milli, 2000);
	assert_int_equal(terms->shared_cap.memory_bytes, (int64_t)2 << 30);
	assert_int_equal(terms->state.directories.count, 1);
	assert_string_equal(terms->on_clone.argv.items[2], "scrub");
}

static void the_own_digest_follows_only_the_childs_meaning(void **state UNUSED)
{
	const char *text = "{parent: shop, ttl: 1h, env: {X: 1}, services: {db: {command: b}}}";
	owned(release) first = kid_of(shop, text);
	owned(release) adopted = kid_of(WORKER "children: {}", text);
	owned(release) respelled = kid_of(shop, "name: kid\nx-a: 1\nttl: 60m\nenv: [X=1]\n"
						"parent: 'shop'\nservices: {db: {command: b}}");
	owned(release) changed = kid_of(
		shop,
		"{parent: shop, ttl: 1h, env: {X: 1, A: null}, services: {db: {command: b}}}");

	assert_string_equal(first->terms.own_digest, adopted->terms.own_digest);
	assert_string_equal(first->terms.own_digest, respelled->terms.own_digest);
	assert_string_not_equal(first->terms.own_digest, changed->terms.own_digest);
}

static void the_host_bounds_every_stack(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "ttl: 2h", "*'ttl' asks for 2h, but the host allows 1h*" },
		{ "capacity: {disk: 2G}", "*asks for 2G, but the host allows 1G*" },
		{ "egress: [example.com:80]", "*example.com:80, but the host allows only*" },
		{ "children: {max_ttl: 2h}", "*'children.max_ttl' asks for 2h*" },
		{ "children: {capacity: {tasks: 101}}", "*asks for 101*allows 100*" },
		{ "children: {egress: '*'}", "*'children.egress' asks*" },
	};
	char *egress[] = { "*:443", "10.0.0.5:*", "10.0.0.6:5432" };
	struct host_limits limits = { .max_ttl_s = 3600,
				      .capacity = { .tasks = 100, .disk_bytes = 1 << 30 },
				      .egress = { egress, ARRAY_SIZE(egress) } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) text = text_format(WORKER "%s", cases[i][0]);
		owned(desired) desired = resolve("", text, &limits);

		assert_refused(desired, cases[i][1]);
	}

	owned(desired) desired = resolve(WORKER "children: {}\negress: [example.com:443]",
					 "parent: shop", &limits);
	const struct release *parent = map_get(&desired->releases, "shop");
	const struct release *kid = map_get(&desired->releases, "kid");

	assert_value(parent->spec, "capacity", "{'disk':'1G'}");
	assert_value(kid->spec, "capacity", "{'tasks':100,'disk':'1G'}");
	assert_value(kid->spec, "ttl", "'1h'");
	assert_int_equal(parent->terms.private_egress.count, 1);
	assert_string_equal(parent->terms.private_egress.items[0], "10.0.0.6:5432");
	assert_int_equal(kid->terms.private_egress.count, 0);
}

static void a_stack_can_be_cut_down_instead(void **state UNUSED)
{
	owned(stack) parent = specs_read(WORKER "children: {capacity: {memory: 1G}}");
	owned(stack) draft = specs_read(WORKER "capacity: {memory: 2G}\negress: [a.test:1]\n"
					       "secrets: {K: host}\nenv: {A: '${K}', B: b}");
	struct bounds bounds = bounds_of_parent(parent);
	scoped(cuts) cuts = { 0 };

	bounds_apply(&bounds, NULL, draft, &cuts);
	assert_int_equal(cuts.count, 3);
	assert_int_equal(draft->capacity.memory_bytes, 1 << 30);
	assert_value(draft, "egress", "");
	assert_value(draft, "secrets", "");
	assert_value(draft, "env", "{'B':'b'}");
}

static void a_child_is_decoded_again_only_for_a_new_parent(void **state UNUSED)
{
	owned(spec_file) child = parse("kid.yaml", "parent: shop");
	const char *parents[] = { WORKER "children: {}", WORKER "children: {} # the same",
				  WORKER "children: {max_ttl: 1h}" };
	owned(release) last = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(parents); i++) {
		owned(spec_file) parent = parse("shop.yaml", parents[i]);
		owned(desired) desired = resolve_parsed(parent, child, NULL);
		struct release *kid = map_get(&desired->releases, "kid");

		assert_int_equal(last && last->spec == kid->spec, i == 1);
		release_set(&last, kid);
	}
}

static void values_have_one_spelling(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{ "capacity: {cpu: 500m, memory: 512m}", "capacity",
		  "{'cpu':'0.5','memory':'512M'}" },
		{ "capacity: {cpu: 10.0, memory: 512Mi}", "capacity",
		  "{'cpu':10,'memory':'512M'}" },
		{ "capacity: {memory: 512 MB, disk: 1.5G}", "capacity",
		  "{'memory':'512M','disk':'1536M'}" },
		{ "egress: [B.test:080, '*', b.test:80, '[2001:DB8:0::1]:1']", "egress",
		  "['*:*','[2001:db8::1]:1','b.test:80']" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) text = text_format(WORKER "%s", cases[i][0]);
		owned(stack) stack = specs_read(text);

		assert_value(stack, cases[i][1], cases[i][2]);
	}
}

static void bad_values_are_refused(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ WORKER "capacity: {memory: 512}", "*has no unit*" },
		{ WORKER "capacity: {memory: 1K}", "*from 8M to*" },
		{ WORKER "capacity: {disk: 99999999999T}", "*too large*" },
		{ WORKER "capacity: {cpu: 0}", "*from 0.01 to*" },
		{ WORKER "capacity: {cpu: 0.5m}", "*not a number of cores*" },
		{ "services: {w: {command: a, capacity: {disk: 1G}}}", "*share one disk*" },
		{ "capacity: {tasks: 8}\nservices: {w: {command: a, capacity: {tasks: 9}}}",
		  "*tasks 9, but its stack has 8*" },
		{ WORKER "egress: [example.com]", "*has no port*" },
		{ WORKER "egress: ['https://example.com']", "*not a URL*" },
		{ WORKER "egress: ['127.1:80']", "*no valid host*" },
		{ WORKER "egress: ['a.*.com:80']", "*no valid host*" },
		{ WORKER "egress: ['a.com:0']", "*no valid port*" },
		{ WORKER "secrets: {PORT: generate}", "*reserved*" },
		{ WORKER "secrets: {../a: host}", "*not a valid name*" },
		{ WORKER "secrets: {A: hunter2}",
		  "2:11: secret 'A' must be one of *jwt, host, optional*" },
		{ WORKER "secrets: {A: jwt}\nenv: {A: a}", "3:10: *both a variable and a secret*" },
		{ WORKER "secrets: {A: jwt}\nenv: {B: '${A}${C}'}", "*'${C}'*no such secret*" },
		{ WORKER "children: {state: [/etc]}", "*not a directory below /state*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		specs_assert_refused(cases[i][0], cases[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_overrides_key_by_key),
		cmocka_unit_test(a_child_is_refused_what_it_may_not_have),
		cmocka_unit_test(a_family_that_makes_no_sense_is_refused),
		cmocka_unit_test(each_slice_has_its_parents_terms),
		cmocka_unit_test(the_own_digest_follows_only_the_childs_meaning),
		cmocka_unit_test(the_host_bounds_every_stack),
		cmocka_unit_test(a_stack_can_be_cut_down_instead),
		cmocka_unit_test(a_child_is_decoded_again_only_for_a_new_parent),
		cmocka_unit_test(values_have_one_spelling),
		cmocka_unit_test(bad_values_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
