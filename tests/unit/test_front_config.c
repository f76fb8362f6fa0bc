/* The key `front` of the host's file, and what it asks of `url`. */
#include <string.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "node/front/caddy_config.h"
#include "spec/host/config.h"
#include "support/specs.h"

#define URL(pattern) "front: {}\nurl: \"" pattern "\"\n"
#define WILDCARD "front: {wildcard: {cert_file: /a, key_file: /b}}\n"

static int load(const char *text, struct config *config, struct error *err)
{
	owned_fd fd = process_input(text, strlen(text));
	owned(char) path = text_format("/proc/self/fd/%d", fd);

	return config_load(path, config, err);
}

static void mistakes_are_refused_with_their_place(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "front: {http: \"80\"}", "neither :PORT nor ADDRESS:PORT" },
		{ "front: {http: \":0\"}", "neither :PORT nor ADDRESS:PORT" },
		{ "front: {https: \"{env.A}:443\"}", "neither :PORT nor ADDRESS:PORT" },
		{ "front: {http: \":443\"}", "different ports" },
		{ "front: {email: \"{env.A}@example.test\"}", "not a plain email address" },
		{ "front: {email: ops}", "not a plain email address" },
		{ "front: {acme: \"http://ca.test/dir\"}", "must be https://" },
		{ "front: {acme: \"https://ca.test/{env.A}\"}", "must be https://" },
		{ "front: {acme: \"https://user:word@ca.test/\"}", "must be https://" },
		{ "front: {tls: internal, acme: \"https://ca.test\"}", "no use with" },
		{ "front: {wildcard: {cert_file: /a}}", "needs both" },
		{ WILDCARD, "which is not set" },
		{ WILDCARD "url: \"https://{service}.{stack}.a.test\"", "before its first dot" },
		{ URL("http://{service}--{stack}.a.test"), "must start with https://" },
		{ URL("https://{service}.a.test/{stack}"), "cannot have a path" },
		{ URL("https://{service}-{stack}.a.test"), "two stacks could get one name" },
		{ URL("https://{stack}{service}.a.test"), "two stacks could get one name" },
		{ URL("https://{service}.{stack}.A.test") "console: {url: \"https://my.own.a.test\"}",
		  "the name of 'console.url'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(config) config = { 0 };
		scoped(error) err = { 0 };

		if (load(cases[i][0], &config, &err) == 0 || !strstr(err.text, cases[i][1]))
			fail_msg("%s: %s", cases[i][0], err.text);
		assert_non_null(err.place);
	}
}

static void a_name_is_reached_on_the_port_of_the_pattern(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "front: {}", "https://a.test" },
		{ "front: {https: \"[::1]:8443\"}", "https://a.test:8443" },
		{ "front: {https: \":8443\"}\nurl: \"https://{service}--{stack}.a.test\"",
		  "https://a.test" },
		{ URL("https://{stack}.{service}.a.test:444") "console: {url: \"https://c.a.test\"}",
		  "https://a.test:444" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(config) config = { 0 };
		scoped(error) err = { 0 };

		assert_int_equal(load(cases[i][0], &config, &err), 0);

		owned(char) url = config_front_url(&config, "a.test");

		assert_string_equal(url, cases[i][1]);
	}
}

/* No story can run Caddy with these. */
static void the_defaults_have_one_issuer_and_ask_on_loopback(void **state UNUSED)
{
	scoped(config) config = { 0 };
	scoped(error) err = { 0 };
	const char *directory = NULL, *retry = NULL, *ask = NULL;

	assert_int_equal(load("front: {}", &config, &err), 0);

	owned(json) caddy = caddy_config(&config);

	assert_int_equal(json_unpack(caddy, "{s{s{s{s[{s[{ss ss}!]}!] s{ss}}}}}", "apps", "tls",
				     "automation", "policies", "issuers", "ca", &directory,
				     "test_ca", &retry, "on_demand", "ask", &ask),
			 0);
	assert_string_equal(directory, FRONT_DEFAULT_ACME);
	assert_string_equal(retry, directory);
	assert_string_equal(ask, "http://127.0.0.1:80/.paddock/ask");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mistakes_are_refused_with_their_place),
		cmocka_unit_test(a_name_is_reached_on_the_port_of_the_pattern),
		cmocka_unit_test(the_defaults_have_one_issuer_and_ask_on_loopback),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
