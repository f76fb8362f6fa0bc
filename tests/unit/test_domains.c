/* The key `domains`: what it takes, who may have one, and who keeps one. */
#include "base/text.h"
#include "plan/allowance.h"
#include "support/resolved.h"
#include "support/specs.h"

#define WEB "type: web, command: run, port: 80"
#define WITH(domains) "services:\n  w: {" WEB ", domains: [" domains "]}\n"
#define TAKEN(domain, place) "domain '" domain "' is already taken at " place " (*)"

static void expect(const struct desired *running, const char *a, const char *b, const char *c,
		   const char *pattern)
{
	owned(desired) desired = resolved_from(&host_with_front, running, a, b, c);

	resolved_assert(desired, pattern);
}

static void assert_domains(const struct stack *stack, const char *expected)
{
	owned(char) joined = strings_join(&stack_service(stack, "w")->domains, " ");

	assert_string_equal(joined, expected);
}

static struct release *release_of(const struct desired *desired, const char *name)
{
	return map_get(&desired->releases, name);
}

static void names_are_a_set_in_lower_case(void **state UNUSED)
{
	owned(stack) stack = specs_read(
		WITH("WWW.Shop.test, 1.xn--bcher-kva.xn--p1ai, www.shop.test"));

	assert_domains(stack, "1.xn--bcher-kva.xn--p1ai www.shop.test");
}

static void what_is_no_domain_is_told_what_to_write(void **state UNUSED)
{
	owned(char) long_label = text_format("%064d.test", 0);
	owned(char) long_name = text_format("%063d.%063d.%063d.%057d.test", 0, 0, 0, 0);
	const char *const cases[][2] = {
		{ "https://shop.test", "only the host name" },
		{ "user:word@shop.test", "only the host name" },
		{ "*.shop.test", "wildcard" },
		{ "shop.test:443", "port" },
		{ "shop.test.", "last dot" },
		{ "192.0.2.1", "IP address" },
		{ "2001:db8::1", "IP address" },
		{ "bücher.test", "xn--" },
		{ "a.test, b.test", "list" },
		{ "localhost", "whole name" },
		{ "shop.0x7f", "whole name" },
		{ "", "1 to 63" },
		{ "a..test", "1 to 63" },
		{ "a_b.test", "1 to 63" },
		{ "-a.test", "1 to 63" },
		{ "a-.test", "1 to 63" },
		{ "a.test\\n", "1 to 63" },
		{ long_label, "1 to 63" },
		{ long_name, "up to 253" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) text = text_format(WITH("\"%s\""), cases[i][0]);
		owned(char) pattern = text_format("2:*'domains' in service 'w': * (*%s*)",
						  cases[i][1]);

		specs_assert_refused(text, pattern);
	}
}

static void only_a_published_web_service_of_a_single_lasting_stack_has_them(void **state UNUSED)
{
	scoped(buffer) many = { 0 };

	specs_assert_refused("ttl: 1h\n" WITH("a.test"), "3:*a stack with 'ttl' cannot have*");
	specs_assert_refused("slices: 2\n" WITH("a.test"), "3:*a stack with 'slices' cannot have*");
	specs_assert_refused(
		"services: {w: {command: run, port: 80, publish: true, domains: a.test}}",
		"*has type worker, which takes no 'domains'*");
	specs_assert_refused("services: {w: {" WEB ", publish: false, domains: a.test}}",
			     "*has 'domains', but is not published*");
	specs_assert_refused(
		WITH("a.test") "  x: {type: static, workdir: /a, port: 1, domains: A.test}",
		"3:*services 'w' and 'x' both have domain 'a.test'*");
	for (int i = 0; i <= 50; i++)
		buffer_printf(&many, "n%d.test, ", i);

	owned(char) text = text_format(WITH("%s"), many.data);

	specs_assert_refused(text, "*passes the limit of 50 domains*");
}

static void a_child_gets_none(void **state UNUSED)
{
	owned(desired) desired = resolved_from(&host_with_front, NULL,
					       WITH("a.test") "children: {}", "parent: a",
					       "parent: a\nservices: {w: {domains: c.test}}");

	resolved_assert(desired, "a b\nc.yaml:2: a child cannot have 'domains' (*)");
	assert_domains(release_of(desired, "b")->spec, "");
	expect(NULL, WITH("") "children: {defaults: {services: {w: {domains: a.test}}}}", NULL,
	       NULL, "none\na.yaml:3: a child cannot have 'domains' (*)");
}

static void the_hosts_own_names_are_refused(void **state UNUSED)
{
	owned(desired) bare = resolved_from(&host_without_front, NULL, WITH("a.test"), NULL, NULL);

	resolved_assert(bare, "none\na.yaml:2: *a.test, but the host has no front (add 'front'*)");
	expect(NULL, WITH("Console.test"), WITH("api--pr-1-shop.preview.test"),
	       WITH("preview.test, www.preview.test, a.b--c.preview.test, a--b.preview.test.org"),
	       "c\na.yaml:2: *the name of the console (*)\nb.yaml:2: *the host's 'url' could give*");
}

static void the_stack_that_has_one_keeps_it(void **state UNUSED)
{
	owned(desired) running = resolved_from(&host_with_front, NULL, WITH(""), WITH("x.test"),
					       NULL);

	expect(running, "\n" WITH("x.test"), WITH("b.test,\n    X.test"), NULL,
	       "b\na.yaml:3: " TAKEN("x.test", "b.yaml:3"));
	expect(running, WITH("x.test"), NULL, "renamed_from: b\n" WITH("x.test"),
	       "c\na.yaml:2: " TAKEN("x.test", "c.yaml:3"));
	expect(running, WITH("y.test"), WITH("y.test"), NULL,
	       "none\na.yaml:2: domain 'y.test' is also claimed at b.yaml:2 (*)\n"
	       "b.yaml:2: domain 'y.test' is also claimed at a.yaml:2 (*)");
}

static void one_commit_moves_one(void **state UNUSED)
{
	owned(desired) running = resolved_from(&host_with_front, NULL, WITH("x.test"),
					       WITH("y.test"), NULL);

	expect(running, WITH("y.test"), WITH("x.test"), NULL, "a b");
	expect(running, NULL, WITH("x.test"), "mistake", "b\nc.yaml:1: *");
}

static void an_invalid_stack_keeps_its_own(void **state UNUSED)
{
	owned(desired) running = resolved_from(&host_with_front, NULL, WITH("z.test"),
					       WITH("y.test"), NULL);

	expect(running, "a: b: c", NULL, WITH("z.test"),
	       "none\na.yaml:1: *\nc.yaml:2: domain 'z.test' belongs to the invalid stack 'a' at a.yaml:1 (*)");
	/* Since b cannot have z.test, it goes on running with y.test. */
	expect(running, WITH("") "links: {x: gone/api}", WITH("z.test"), WITH("y.test"),
	       "none\na.yaml:3: *\nb.yaml:2: *invalid stack 'a'*\nc.yaml:2: *invalid stack 'b'*");
}

static void extends_inherits_them(void **state UNUSED)
{
	owned(desired) running = resolved_from(&host_with_front, NULL, WITH("x.test"), NULL, NULL);

	expect(running, WITH("x.test"), "extends: a", "extends: a\nservices: {w: {domains: null}}",
	       "a c\nb.yaml:1: domain 'x.test' is already taken at a.yaml:2 (*inherited from 'a'*)");
	expect(NULL, "template: true\n" WITH("x.test"), "extends: a", "extends: a\nttl: 1h",
	       "b\nc.yaml:1: a stack with 'ttl' cannot have 'domains' (*inherited from 'a'*)");
}

static void an_older_release_has_only_those_of_today(void **state UNUSED)
{
	owned(desired) older = resolved_from(&host_with_front, NULL, WITH("x.test, y.test"), NULL,
					     NULL);
	owned(desired) today = resolved_from(&host_with_front, NULL,
					     "services: {other: {" WEB
					     ", domains: [y.test, z.test]}}",
					     NULL, NULL);
	const struct release *release = release_of(older, "a");
	owned(release) cut =
		allowance_cut(&(struct allowance){ .declared = release_of(today, "a") }, release);
	owned(release) bare = allowance_cut(&(struct allowance){ &host_without_front }, release);
	owned(char) before = release_fingerprint(release, stack_service(release->spec, "w"));
	owned(char) after = release_fingerprint(bare, stack_service(bare->spec, "w"));

	assert_domains(cut->spec, "y.test");
	assert_domains(bare->spec, "");
	assert_string_equal(before, after);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_a_set_in_lower_case),
		cmocka_unit_test(what_is_no_domain_is_told_what_to_write),
		cmocka_unit_test(only_a_published_web_service_of_a_single_lasting_stack_has_them),
		cmocka_unit_test(a_child_gets_none),
		cmocka_unit_test(the_hosts_own_names_are_refused),
		cmocka_unit_test(the_stack_that_has_one_keeps_it),
		cmocka_unit_test(one_commit_moves_one),
		cmocka_unit_test(an_invalid_stack_keeps_its_own),
		cmocka_unit_test(extends_inherits_them),
		cmocka_unit_test(an_older_release_has_only_those_of_today),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
