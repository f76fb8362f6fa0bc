/* Every key of a stack is either bounded, or known to grant nothing. */
#include "base/text.h"
#include "model/known_allows.h"
#include "plan/allowance.h"
#include "spec/fields/forms.h"
#include "spec/stack/bounds.h"
#include "spec/stack/document.h"
#include "support/specs.h"

#define WORKER "services: {w: {command: run}}\n"
#define GATEWAYS "{llm: {url: 'https://a.test', header: key, secret: KEY}}"
#define BUILD "{command: make, egress: [a.test:1]}"

/* For each key that grants something, a stack that has too much of that and of nothing else. */
static const struct {
	const char *key, *spec;
} excesses[] = {
	{ "ttl", WORKER "ttl: 2h" },
	{ "capacity", WORKER "capacity: {memory: 2G}" },
	{ "services.capacity", "services: {w: {command: run, capacity: {memory: 2G}}}" },
	{ "egress", WORKER "egress: [a.test:1]" },
	{ "build.egress", WORKER "source: .\nbuild: " BUILD },
	{ "services.build.egress", "services: {w: {command: run, source: ., build: " BUILD "}}" },
	{ "gateways", WORKER "gateways: " GATEWAYS },
	{ "secrets", WORKER "secrets: {KEY: host}" },
	{ "links", WORKER "links: {pay: billing/api}" },
	{ "services.allow", "services: {w: {command: run, port: 80, allow: [shop]}}" },
	{ "services.domains",
	  "services: {w: {type: web, command: run, port: 80, domains: [a.test]}}" },
	{ "access", "services: {w: {type: web, command: run, port: 80}}\naccess: team" },
	{ "github", WORKER "github: {contents: read}" },
	{ "control", WORKER "control: true" },
	{ "etc", WORKER "etc: [php]" },
	{ "services.user", "services: {w: {command: run, user: root}}" },
	{ "services.dockerfile", "services: {w: {source: ., dockerfile: Dockerfile}}" },
	{ "children.max_ttl", WORKER "children: {max_ttl: 2h}" },
	{ "children.capacity", WORKER "children: {max_ttl: 1h, capacity: {memory: 2G}}" },
	{ "children.egress", WORKER "children: {max_ttl: 1h, egress: [a.test:1]}" },
	{ "children.gateways", WORKER "children: {max_ttl: 1h, gateways: " GATEWAYS "}" },
	{ "children.root", WORKER "children: {max_ttl: 1h, root: true}" },
	{ "children.access", WORKER "children: {max_ttl: 1h, access: team}" },
};

static void expect_cut(const char *key, const char *text)
{
	const struct host_limits limits = { .max_ttl_s = 3600, .capacity.memory_bytes = 1 << 30 };
	owned(stack) plain = specs_read(WORKER);
	owned(stack) stack = specs_read(text);
	owned(stack) draft = stack_draft(stack);
	owned(json) before = stack_to_json(stack);
	scoped(strings) secrets = { 0 };
	scoped(cuts) cuts = { 0 };
	const struct bounds bounds = bounds_of_declaration(plain, &secrets);

	assert_false(bounds_are_kept(&bounds, &limits, stack));

	owned(json) after_dry_run = stack_to_json(stack);

	assert_true(json_equal(before, after_dry_run));
	bounds_apply(&bounds, &limits, draft, &cuts);
	assert_int_equal(cuts.count, 1);
	strings_remove(&cuts.items[0].path, "w");

	owned(char) path = strings_join(&cuts.items[0].path, ".");

	assert_non_null(text_after(path, key));
	assert_true(bounds_are_kept(&bounds, &limits, draft));
}

static void each_key_that_grants_something_is_cut(void **state UNUSED)
{
	scoped(strings) keys = { 0 };

	bounds_list_grant_keys(&keys);
	assert_int_equal(keys.count, ARRAY_SIZE(excesses));
	for (size_t i = 0; i < ARRAY_SIZE(excesses); i++) {
		assert_string_equal(keys.items[i], excesses[i].key);
		expect_cut(excesses[i].key, excesses[i].spec);
	}
}

/* The names of the links that a child keeps, of those that it asks for. */
static void expect_links(const struct bounds *bounds, const char *links, const char *kept)
{
	owned(char) text = text_format(WORKER "links: %s", links);
	owned(stack) asked = specs_read(text);
	owned(stack) draft = stack_draft(asked);
	scoped(strings) names = { 0 };
	scoped(cuts) cuts = { 0 };

	bounds_apply(bounds, NULL, draft, &cuts);
	list_each (link, &draft->links)
		strings_add(&names, link->name);

	owned(char) joined = strings_join(&names, " ");

	assert_string_equal(joined, kept);
	assert_int_equal(cuts.count, asked->links.count - draft->links.count);
}

static void a_child_links_only_to_the_targets_that_are_listed(void **state UNUSED)
{
	owned(stack) parent = specs_read(WORKER "links: {pay: bank/test, live: bank/api}\n"
						"children: {links: [pay, mail/smtp]}");
	const struct bounds bounds = bounds_of_parent(parent);
	const struct bounds without_parent = bounds_of_children(&(struct children){ 0 });

	expect_links(&bounds, "{pay: bank/test, live: bank/api, m: mail/smtp}", "m pay");
	expect_links(&bounds, "{pay: bank/api, other: bank/test}", "other");
	expect_links(&without_parent, "{pay: bank/test}", "");
}

static void an_older_release_stays_valid_without_a_link(void **state UNUSED)
{
	owned(stack) older = specs_read(WORKER "links: {pay: bank/api}\nchildren: {links: [pay]}");
	owned(stack) today = specs_read(WORKER "links: {pay: bank/test}");
	owned(stack) draft = stack_draft(older);
	owned(stack) stored = NULL;
	scoped(strings) secrets = { 0 };
	scoped(cuts) cuts = { 0 };
	scoped(error) err = { 0 };
	const struct bounds bounds = bounds_of_declaration(today, &secrets);

	bounds_apply(&bounds, NULL, draft, &cuts);

	owned(json) json = stack_to_json(draft);

	assert_int_equal(stack_from_json(json, &stored, &err), 0);
	assert_int_equal(stored->links.count, 0);
}

static void an_allow_is_gone_only_where_that_is_known(void **state UNUSED)
{
	scoped(pairs) known = { 0 };
	scoped(strings) allowed = { 0 };

	strings_add_many(&allowed, "blog", "shop");
	known_allows_set(&known, "bank", "api", &allowed);
	assert_false(known_allows_exclude(&known, "bank", "api", "shop"));
	assert_true(known_allows_exclude(&known, "bank", "api", "sho"));
	assert_false(known_allows_exclude(&known, "bank", "db", "shop"));
	known_allows_close(&known, "bank");
	assert_true(known_allows_exclude(&known, "bank", "db", "shop"));
	assert_false(known_allows_exclude(&known, "mail", "smtp", "shop"));
	known_allows_close(&known, NULL);
	assert_true(known_allows_exclude(&known, "mail", "smtp", "shop"));
	assert_false(known_allows_exclude(&known, "bank", "api", "shop"));
}

static void a_new_key_is_noticed_at_any_depth(void **state UNUSED)
{
	const struct field build_fields[] = { { "command", &type_flag },
					      { "devices", &type_flag },
					      { 0 } };
	const struct type build = { &form_object, .fields = build_fields };
	const struct field fields[] = {
		{ "egress", &type_flag }, { "tunnels", &type_flag }, { "build", &build }, { 0 }
	};
	scoped(strings) undecided = { 0 };

	bounds_list_undecided_keys(&type_stack, "", &undecided);
	assert_int_equal(undecided.count, 0);
	bounds_list_undecided_keys(&(struct type){ &form_object, .fields = fields }, "",
				   &undecided);

	owned(char) list = strings_join(&undecided, " ");

	assert_string_equal(list, "tunnels build.devices");
}

static void a_stack_that_narrows_its_egress_keeps_the_narrower_part(void **state UNUSED)
{
	owned(stack) declared = specs_read(WORKER "egress: [api.a.test:443, new.test:1]");
	owned(stack) running = specs_read(WORKER "egress: ['*.a.test:443', old.test:1]");
	scoped(strings) secrets = { 0 };
	scoped(cuts) cuts = { 0 };
	const struct bounds bounds = bounds_of_declaration(declared, &secrets);

	bounds_apply(&bounds, NULL, running, &cuts);
	assert_int_equal(running->egress.count, 1);
	assert_string_equal(running->egress.items[0], "api.a.test:443");
}

/* The record still holds the release with root until the restriction has begun. */
static void a_root_service_takes_no_command_once_its_root_is_withdrawn(void **state UNUSED)
{
	owned(stack) before = specs_read("services: {w: {command: run, user: root}}");
	owned(stack) after = specs_read(WORKER);
	owned(stack) child = specs_read("services: {w: {command: run, user: root}}");
	struct allowance allowance = { .bounds = bounds_of_parent(before) };
	scoped(error) err = { 0 };

	text_set(&child->parent, "shop");

	owned(release) release = release_new(child, NULL, NULL, "1", "stacks", "kid.yaml");

	assert_int_equal(allowance_check_root(&allowance, release, "w", &err), 0);
	allowance.bounds = bounds_of_parent(after);
	assert_int_equal(allowance_check_root(&allowance, release, "w", &err), -1);
	assert_int_equal(err.kind, FAULT_DENIED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_key_that_grants_something_is_cut),
		cmocka_unit_test(a_child_links_only_to_the_targets_that_are_listed),
		cmocka_unit_test(an_older_release_stays_valid_without_a_link),
		cmocka_unit_test(an_allow_is_gone_only_where_that_is_known),
		cmocka_unit_test(a_new_key_is_noticed_at_any_depth),
		cmocka_unit_test(a_stack_that_narrows_its_egress_keeps_the_narrower_part),
		cmocka_unit_test(a_root_service_takes_no_command_once_its_root_is_withdrawn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
