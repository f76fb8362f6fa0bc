/* The keys `access` and `children.access`: who is private, and how a stack becomes so. */
#include "base/text.h"
#include "model/record.h"
#include "plan/allowance.h"
#include "plan/grants.h"
#include "spec/stack/audience.h"
#include "support/resolved.h"
#include "support/specs.h"

#define WEB "services: {w: {type: web, command: run, port: 80}}\n"
#define PUBLIC "access: public\n"
#define TEAM "access: team\n"
#define CHILD "parent: a\n"
#define OPEN_PARENT WEB "children: {access: public}\n"

static struct desired *declare(const char *a, const char *b)
{
	return resolved_from(&host_with_front, NULL, a, b, NULL);
}

static bool is_private(const char *a, const char *b)
{
	owned(desired) desired = declare(a, b);

	resolved_assert(desired, b ? "a b" : "a");
	return stack_is_private(
		((struct release *)map_get(&desired->releases, b ? "b" : "a"))->spec);
}

static void without_the_key_only_a_temporary_stack_is_private(void **state UNUSED)
{
	assert_false(is_private(WEB, NULL));
	assert_true(is_private(WEB TEAM, NULL));
	assert_true(is_private(WEB "ttl: 1h", NULL));
	assert_false(is_private(WEB PUBLIC "ttl: 1h", NULL));
	specs_assert_refused(WEB "access: private", "2:9: *must be one of team, public*");
}

static void a_child_follows_children_access_alone(void **state UNUSED)
{
	owned(desired) asking = declare(WEB PUBLIC "children: {}", CHILD PUBLIC);
	owned(desired) by_default = declare(WEB "children: {defaults: {access: public}}", NULL);

	assert_true(is_private(WEB PUBLIC "children: {}", CHILD));
	assert_false(is_private(OPEN_PARENT TEAM, CHILD));
	assert_true(is_private(OPEN_PARENT, CHILD TEAM));
	resolved_assert(asking, "a\nb.yaml:2: 'access' asks for public, but parent 'a' allows only "
				"team (that takes 'children.access: public' in the parent)");
	resolved_assert(by_default, "none\na.yaml:2: *takes no 'access'*");
}

static void a_host_without_a_front_refuses_team(void **state UNUSED)
{
	owned(desired) desired = resolved_from(&host_without_front, NULL, WEB TEAM,
					       WEB "children: {access: team}", OPEN_PARENT PUBLIC);

	resolved_assert(desired, "c\na.yaml:2: *'access: team'*no front (add 'front'*)\n"
				 "b.yaml:2: 'children.access: team'*no front (add 'front'*)");
}

/* What is left of the last stack that `older` declares once the main branch is `today`, or NULL. */
static struct release *cut_to(const struct desired *older, const struct desired *today,
			      const struct host_limits *limits)
{
	const struct entry *last = &older->releases.items[older->releases.count - 1];
	const struct record record = { .name = last->key, .release = last->value };
	const struct allowance allowance =
		allowance_of(&(struct situation){ .desired = today, .limits = limits }, &record);

	return allowance_cut(&allowance, record.release);
}

static void an_older_release_is_no_more_public_than_today_allows(void **state UNUSED)
{
	static const struct {
		const char *older[2], *today[2];
		bool closes;
	} cases[] = {
		{ { WEB }, { WEB TEAM }, true },
		{ { WEB }, { WEB TEAM "mistake: 1" }, true },
		{ { WEB }, { WEB "mistake: 1" }, false },
		{ { WEB PUBLIC }, { WEB }, false },
		{ { WEB TEAM }, { WEB PUBLIC }, false },
		{ { WEB PUBLIC "ttl: 1h" }, { WEB "ttl: 1h" }, true },
		{ { OPEN_PARENT, CHILD }, { OPEN_PARENT, CHILD TEAM }, true },
		{ { OPEN_PARENT, CHILD }, { OPEN_PARENT, CHILD TEAM "mistake: 1" }, true },
		{ { OPEN_PARENT, CHILD }, { OPEN_PARENT "mistake: 1", CHILD }, false },
		{ { OPEN_PARENT, CHILD }, { WEB "children: {}", CHILD "mistake: 1" }, true },
		{ { OPEN_PARENT, CHILD }, { WEB "children: {}\nmistake: 1", CHILD }, true },
		{ { OPEN_PARENT, CHILD }, { NULL, CHILD }, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(desired) older = declare(cases[i].older[0], cases[i].older[1]);
		owned(desired) today = declare(cases[i].today[0], cases[i].today[1]);
		owned(release) cut = cut_to(older, today, &host_with_front);

		if (cases[i].closes ? !cut || !stack_is_private(cut->spec) : cut != NULL)
			fail_msg("case %zu", i);
	}
}

static void a_team_stack_publishes_nothing_once_the_front_is_gone(void **state UNUSED)
{
	owned(desired) older = declare(TEAM
				       "env: {URL: '${PADDOCK_URL_W}', A: a}\n"
				       "services: {w: {type: web, command: run, port: 80, "
				       "domains: a.test, ports: {x: {port: 81, publish: 81}}}}",
				       NULL);
	owned(release) cut = cut_to(older, NULL, &host_without_front);
	owned(json) json = release_to_json(cut);
	owned(release) stored = NULL;
	scoped(error) err = { 0 };

	assert_int_equal(release_from_json(json, &stored, &err), 0);
	assert_false(service_is_forwarded(stack_service(stored->spec, "w")));
	assert_true(stack_is_private(stored->spec));
	assert_int_equal(stored->spec->env.count, 1);
	assert_null(allowance_cut(&(struct allowance){ &host_without_front }, stored));
}

static void assert_gains(const char *before, const char *after, const char *expected)
{
	owned(stack) older = before ? specs_read(before) : NULL;
	owned(stack) newer = specs_read(after);
	scoped(strings) grants = { 0 };

	grants_between(older, newer, &grants);

	owned(char) joined = strings_join(&grants, "; ");

	assert_string_equal(joined, expected);
}

static void a_plan_lists_what_becomes_public(void **state UNUSED)
{
	assert_gains(WEB TEAM, WEB, "public access");
	assert_gains(NULL, WEB PUBLIC "ttl: 1h", "public access");
	assert_gains(NULL, WEB PUBLIC, "");
	assert_gains(WEB "children: {}", OPEN_PARENT, "children may have public access");
	assert_gains(WEB, "services: {w: {type: web, command: run, port: 80, domains: a.test}}",
		     "domain a.test");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_the_key_only_a_temporary_stack_is_private),
		cmocka_unit_test(a_child_follows_children_access_alone),
		cmocka_unit_test(a_host_without_a_front_refuses_team),
		cmocka_unit_test(an_older_release_is_no_more_public_than_today_allows),
		cmocka_unit_test(a_team_stack_publishes_nothing_once_the_front_is_gone),
		cmocka_unit_test(a_plan_lists_what_becomes_public),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
