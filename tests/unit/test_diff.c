#include "base/text.h"
#include "spec/stack/diff.h"
#include "support/specs.h"

/* The keys of the stack, and those of its service `s`. */
struct version {
	const char *stack, *service;
};

static struct stack *read_version(struct version version)
{
	owned(char) text = text_format("%s\nservices: {db: {command: a}, s: {command: a, %s}}",
				       version.stack, version.service);

	return specs_read(text);
}

static void assert_keys(const struct strings *keys, const char *expected)
{
	owned(char) joined = strings_join(keys, " ");

	assert_string_equal(joined, expected);
}

static void the_digest_changes_exactly_when_a_key_restarts(void **state UNUSED)
{
	static const struct {
		struct version before, after;
		const char *restarting, *quiet, *own;
	} cases[] = {
		{ { "secrets: {A: generate}", "" },
		  { "secrets: {A: jwt}", "" },
		  "secrets.A",
		  "",
		  "secrets.A" },
		{ { "", "" }, { "egress: a.test:1", "" }, "egress", "", "egress" },
		{ { "egress: a.test:1", "" }, { "egress: b.test:1", "" }, "", "", "egress" },
		{ { "", "" }, { "capacity: {cpu: 1}", "" }, "", "", "capacity.cpu" },
		{ { "", "" }, { "", "capacity: {cpu: 1}" }, "capacity.cpu", "", "" },
		{ { "secrets: {A: jwt}", "env: {B: '${A}'}" },
		  { "secrets: {A: jwt}", "env: {B: '$${A}'}" },
		  "env.B",
		  "",
		  "" },
		{ { "env: {A: 1, B: 1}", "" },
		  { "env: {B: 2, C: 1}", "" },
		  "env.A env.B env.C",
		  "",
		  "env.A env.B env.C" },
		{ { "env: {A: 1}", "env: {A: 3}" },
		  { "env: {A: 2}", "env: {A: 3}" },
		  "",
		  "",
		  "env.A" },
		{ { "env: {A: 1}", "" }, { "", "env: {A: 1}" }, "", "", "env.A" },
		{ { "source: a", "" }, { "source: b", "" }, "source", "", "source" },
		{ { "source: a", "type: store, port: 1" },
		  { "source: b", "type: store, port: 1" },
		  "",
		  "",
		  "source" },
		{ { "", "" },
		  { "", "replicas: 2, after: db, timeout: 5s" },
		  "",
		  "after replicas timeout",
		  "" },
		{ { "", "port: 1" }, { "", "port: 2, publish: 80" }, "port", "publish", "" },
		{ { "", "type: cron, schedule: 0 1 * * *" },
		  { "", "type: cron, schedule: 0 2 * * *" },
		  "schedule",
		  "",
		  "" },
		{ { "", "" }, { "verify: {health: a}", "" }, "", "", "verify.health" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(stack) a = read_version(cases[i].before);
		owned(stack) b = read_version(cases[i].after);
		owned(char) digest_a = service_digest(a, stack_service(a, "s"));
		owned(char) digest_b = service_digest(b, stack_service(b, "s"));
		scoped(strings) restarting = { 0 };
		scoped(strings) quiet = { 0 };
		scoped(strings) own = { 0 };

		service_diff(a, stack_service(a, "s"), b, stack_service(b, "s"), &restarting,
			     &quiet);
		stack_diff(a, b, &own);
		assert_keys(&restarting, cases[i].restarting);
		assert_keys(&quiet, cases[i].quiet);
		assert_keys(&own, cases[i].own);
		assert_int_equal(text_equal(digest_a, digest_b), restarting.count == 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_digest_changes_exactly_when_a_key_restarts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
