#include <string.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "spec/host/config.h"
#include "spec/host/url_pattern.h"
#include "support/specs.h"

static int load(const char *text, struct config *config, struct error *err)
{
	owned_fd fd = process_input(text, strlen(text));
	owned(char) path = text_format("/proc/self/fd/%d", fd);

	return config_load(path, config, err);
}

static void an_empty_file_gives_the_defaults(void **state UNUSED)
{
	scoped(config) config = { 0 };
	scoped(error) err = { 0 };

	assert_int_equal(load("", &config, &err), 0);
	assert_null(config.repo);
	assert_string_equal(config.path, "stacks");
	assert_int_equal(config.interval_s, 30);
	assert_int_equal(config.runtime, RUNTIME_AUTO);
	assert_string_equal(config.secrets_dir, "/etc/paddock/secrets");
	assert_string_equal(config.limits.egress.items[0], "*:*");
	assert_string_equal(config.limits.images.items[0], "*");
	assert_false(config.children.allowed);
}

static void every_key_is_read(void **state UNUSED)
{
	scoped(config) config = { 0 };
	scoped(error) err = { 0 };

	assert_int_equal(
		load("repo: git@example.com:a/b.git\nbranch: env/prod\npath: ./deploy/\n"
		     "host: web-1\ninterval: 2m\nruntime: embedded\n"
		     "limits: {max: 5, egress: []}\nchildren: {max: 2}\nsecrets_dir: /a/\n",
		     &config, &err),
		0);
	assert_string_equal(config.repo, "git@example.com:a/b.git");
	assert_string_equal(config.branch, "env/prod");
	assert_string_equal(config.path, "deploy");
	assert_string_equal(config.host, "web-1");
	assert_int_equal(config.interval_s, 120);
	assert_int_equal(config.runtime, RUNTIME_EMBEDDED);
	assert_int_equal(config.limits.max, 5);
	assert_int_equal(config.limits.egress.count, 0);
	assert_int_equal(config.children.max, 2);
	assert_string_equal(config.secrets_dir, "/a");
}

static void no_error_quotes_the_url_of_a_target(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "notify: https://a.test/SECRET", "must be a list" },
		{ "notify: {url: 'https://a.test/SECRET'}", "must be a list" },
		{ "notify: ['https://a.test/SECRET']", "target 1 of 'notify' must be a mapping" },
		{ "notify: [{'url:https://a.test/SECRET'}]", "must be a mapping" },
		{ "notify: [{url: 'file:///SECRET'}]", "no http or https URL" },
		{ "notify: [{url: 'https://a.test/SECRET x'}]", "only visible ASCII" },
		{ "notify: [{format: slack}]", "needs 'url'" },
		{ "notify: [{url: 'http://SECRET', format: irc}]", "one of json, slack" },
		{ "notify: [{url: 'http://SECRET'}, {url: 'http://SECRET'}]", "repeats target 1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(config) config = { 0 };
		scoped(error) err = { 0 };

		assert_int_equal(load(cases[i][0], &config, &err), -1);
		assert_non_null(strstr(err.text, cases[i][1]));
		assert_non_null(err.place);
		assert_null(strstr(err.text, "SECRET"));
	}
}

static void a_mistake_is_an_error_with_its_place(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "limits: {images: [redis]}", ":1:19" },
		{ "limits: {images: ['https://a.test']}", ":1:19" },
		{ "\nintervall: 5s", ":2:1" },
		{ "interval: 5", ":1:11" },
		{ "repo: --help", ":1:7" },
		{ "branch: a..b", ":1:9" },
		{ "host: a/b", ":1:7" },
		{ "path: ../a", ":1:7" },
		{ "runtime: docker", ":1:10" },
		{ "host: a\n---\nhost: b", ":3:1" },
		{ "secrets_dir: a", ":1:14" },
		{ "children: {state: true}", ":1:12" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(config) config = { 0 };
		scoped(error) err = { 0 };

		assert_int_equal(load(cases[i][0], &config, &err), -1);
		assert_true(text_ends_with(err.place, cases[i][1]));
	}
}

static void a_url_pattern_must_name_every_service(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "{service}--{stack}.test", "http://" },
		{ "https://{stack}.test", "needs both" },
		{ "https://{service}--{name}.test", "braces" },
		{ "https://me:hunter2@{service}--{stack}.test", "host name" },
		{ "https://{service}--{stack}..test", "host name" },
		{ "https://{service}--{stack}.test:70000", "host name" },
		{ "https://{service}--{stack}.test/a b", "host name" },
		{ "https:///{stack}/{service}", "host name" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) text = text_format("url: '%s'", cases[i][0]);
		scoped(config) config = { 0 };
		scoped(error) err = { 0 };

		assert_int_equal(load(text, &config, &err), -1);
		assert_non_null(strstr(err.text, cases[i][1]));
		assert_null(strstr(err.text, "hunter2"));
	}
}

static void a_url_is_given_only_if_dns_can_hold_its_name(void **state UNUSED)
{
	const char *stack = "a-stack-whose-name-has-all-forty-letters";
	scoped(config) config = { 0 };
	scoped(error) err = { 0 };

	assert_int_equal(load("url: http://{service}--{stack}.test:81/{stack}/", &config, &err), 0);

	owned(char) plain = url_expand(config.limits.url, "shop", "api");
	owned(char) longest = url_expand(config.limits.url, stack, "twenty-one-letters-ok");

	assert_string_equal(plain, "http://api--shop.test:81/shop");
	assert_non_null(longest);
	assert_null(url_expand(config.limits.url, stack, "twenty-two-letters-bad"));
}

static void a_file_that_was_named_must_exist(void **state UNUSED)
{
	scoped(config) config = { 0 };
	scoped(error) err = { 0 };

	assert_int_equal(config_load("/nonexistent/paddock.yaml", &config, &err), -1);
	assert_int_equal(err.kind, FAULT_MISSING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_file_gives_the_defaults),
		cmocka_unit_test(every_key_is_read),
		cmocka_unit_test(no_error_quotes_the_url_of_a_target),
		cmocka_unit_test(a_mistake_is_an_error_with_its_place),
		cmocka_unit_test(a_url_pattern_must_name_every_service),
		cmocka_unit_test(a_url_is_given_only_if_dns_can_hold_its_name),
		cmocka_unit_test(a_file_that_was_named_must_exist),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
