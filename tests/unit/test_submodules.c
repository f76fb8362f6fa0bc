#include <string.h>

#include "git/gitmodules.h"
#include "git/repo_address.h"
#include "support/playground.h"

static void reads_gitmodules_as_git_does(void **state __attribute__((unused)))
{
	static const char *const files[] = {
		"[submodule \"a\"]\n\tpath = lib\n\turl = ../lib.git\n",
		"\xef\xbb\xbf[Submodule \"a\"]\r\n URL=x  y ; why\r\n Path = lib \r\n",
		"[submodule \"a]\\\"\"] path = \"l\"ib # why\n[other]\nurl = no\n"
		"[submodule \"a]\\\"\"]\nshallow\n# url = no\nurl = \"a#b \" c\\\nd\\\\",
		"[submodule.a]\npath = lib\nurl = old\nurl = new\n[submodules \"a\"]\nurl = no\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		scoped(pairs) urls = { 0 };
		scoped(error) err = { 0 };

		assert_works(file_replace_text("file", files[i], (struct file_options){ 0 }, &err));
		gitmodules_parse(files[i], &urls);

		owned(char) expected = shell_output(
			"git config -f file --get-regexp '^submodule[.].*[.]url$' | "
			"tail -1 | cut -d' ' -f2-");

		assert_int_equal(urls.count, 1);
		assert_string_equal(pairs_get(&urls, "lib"), expected);
	}
}

static void a_gitmodules_may_end_anywhere(void **state __attribute__((unused)))
{
	const char *whole = "[submodule \"a\\\"\"]\n=\n]\npath = \"x\\\r\ny\"\nurl = \\";

	for (size_t length = 0; length < strlen(whole); length++) {
		owned(char) text = text_slice(whole, length);
		scoped(pairs) urls = { 0 };

		gitmodules_parse(text, &urls);
		assert_int_equal(urls.count, 0);
	}
}

static void knows_the_spellings_of_a_repository(void **state __attribute__((unused)))
{
	static const char *const listed[][2] = {
		{ "lib", "https://me:secret@forge.test/acme/lib.git" },
		{ "local", "/srv/git/lib.git" },
		{ "other-port", "https://forge.test:8443/acme/lib" },
	};
	static const char *const cases[][2] = {
		{ "git@forge.test:acme/lib.git", "lib" },
		{ "ssh://git@Forge.test:2222/Acme/lib/", "lib" },
		{ "http://forge.test:8443/acme/lib.git", "other-port" },
		{ "../lib", "lib" },
		{ "../../acme/./lib.git", "lib" },
		{ "file:///srv/git/lib", "local" },
		{ "./lib", "none" },
		{ "/srv/git/LIB", "none" },
		{ "https://forge.test/acme/lib2", "none" },
		{ "https://forge.test@elsewhere.test/acme/lib", "none" },
		{ "../../../../srv/git/lib.git", "none" },
	};
	scoped(pairs) addresses = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(listed); i++) {
		owned(char) address = repo_address(listed[i][1]);

		assert_null(strstr(address, "secret"));
		pairs_set(&addresses, listed[i][0], address);
	}
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *url = cases[i][0];
		owned(char) address = repo_url_is_relative(url) ?
					      repo_address_from("forge.test/acme/app.git", url) :
					      repo_address(url);
		const char *found = repo_address_find(&addresses, address);

		assert_string_equal(found ? found : "none", cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(reads_gitmodules_as_git_does),
		playground_test(a_gitmodules_may_end_anywhere),
		playground_test(knows_the_spellings_of_a_repository),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
