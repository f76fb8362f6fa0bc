/* What the reconciler accepts about people from paddock-forge, and the addresses of a sign-in. */
#include "support/playground.h"

#include <string.h>

#include "forge/protocol.h"
#include "spec/host/config.h"
#include "support/quoted_json.h"

static bool is_accepted(enum forge_request kind, const char *text)
{
	const struct forge_config gitea = { .kind = FORGE_GITEA };
	owned(json) arguments = quoted_json("{'people': [{'id': 7, 'login': 'reader'}]}");
	owned(json) reply = quoted_json(text);
	scoped(error) err = { 0 };

	return forge_reply_accept(kind, arguments, reply, &gitea, NULL, &err) == 0;
}

static void a_person_has_an_id_and_a_login_that_is_safe_everywhere(void **state UNUSED)
{
	const char *refused[] = {
		"{}",
		"{'person': {'login': 'reader'}}",
		"{'person': {'id': -1, 'login': 'reader'}}",
		"{'person': {'id': 7, 'login': ''}}",
		"{'person': {'id': 7, 'login': '..'}}",
		"{'person': {'id': 7, 'login': 'a/b'}}",
		"{'person': {'id': 7, 'login': 'unix:root'}}",
		"{'person': {'id': 7, 'login': 'a\\nb'}}",
		"{'refusal': 'two\\nlines'}",
	};

	assert_true(
		is_accepted(FORGE_IDENTIFY_PERSON, "{'person': {'id': 7, 'login': 'A.b_c-1'}}"));
	assert_true(is_accepted(FORGE_IDENTIFY_PERSON, "{'refusal': 'the code has expired'}"));
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_false(is_accepted(FORGE_IDENTIFY_PERSON, refused[i]));
}

static void access_is_told_for_exactly_those_who_were_asked_about(void **state UNUSED)
{
	const char *refused[] = {
		"{}",
		"{'people': []}",
		"{'people': [{'id': 7, 'login': 'reader'}]}",
		"{'people': [{'id': 7, 'login': 'reader', 'access': 'admin'}]}",
		"{'people': [{'id': 8, 'login': 'reader', 'access': 'read'}]}",
		"{'people': [{'id': 7, 'login': 'writer', 'access': 'read'}]}",
		"{'people': [{'id': 7, 'login': 'reader', 'access': 'read'}, {'id': 8}]}",
	};

	assert_true(is_accepted(FORGE_FIND_ACCESS,
				"{'people': [{'id': 7, 'login': 'reader', 'access': 'none'}]}"));
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_false(is_accepted(FORGE_FIND_ACCESS, refused[i]));
}

static void a_forges_web_address_follows_from_that_of_its_api(void **state UNUSED)
{
	const char *cases[][2] = {
		{ "https://api.github.com", "https://github.com" },
		{ "https://api.acme.ghe.com", "https://acme.ghe.com" },
		{ "https://github.example.com/api/v3", "https://github.example.com" },
		{ "https://api.example.com/gitea/api/v1", "https://api.example.com/gitea" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct forge_config config = { .api = (char *)cases[i][0] };
		owned(char) site = forge_config_site(&config);

		assert_string_equal(site, cases[i][1]);
	}
}

static void expect_console_url(const char *host_file, const char *expected)
{
	scoped(config) config = { 0 };
	scoped(error) err = { 0 };

	assert_int_equal(
		file_replace_text("host.yaml", host_file, (struct file_options){ 0 }, &err), 0);
	assert_int_equal(config_load("host.yaml", &config, &err), 0);

	owned(char) url = config_console_url(&config);

	assert_true(text_equal(url, expected));
}

static void the_consoles_url_is_an_origin_that_a_browser_can_use(void **state UNUSED)
{
	expect_console_url("console: {url: 'HTTPS://Paddock.Test:443/'}", "https://paddock.test");
	expect_console_url("console: {url: 'http://[::1]:8080'}", "http://[::1]:8080");
	expect_console_url("listen: 127.0.0.1:7420", "http://127.0.0.1:7420");
	expect_console_url("listen: 0.0.0.0:7420", NULL);
	expect_console_url("listen: '[::]:7420'", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_person_has_an_id_and_a_login_that_is_safe_everywhere),
		cmocka_unit_test(access_is_told_for_exactly_those_who_were_asked_about),
		cmocka_unit_test(a_forges_web_address_follows_from_that_of_its_api),
		playground_test(the_consoles_url_is_an_origin_that_a_browser_can_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
