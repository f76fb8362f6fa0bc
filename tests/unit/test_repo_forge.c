/* Which of the host's `repos` share its forge, and so are given its token. */
#include "support/playground.h"

#include "spec/host/forge_config.h"

static const struct {
	enum forge_kind kind;
	const char *main, *api, *url;
	const char *repository; /* NULL if it is on another server */
} cases[] = {
	{ FORGE_GITHUB, "https://github.com/a/infra", NULL, "https://github.com/b/x.git", "b/x" },
	{ FORGE_GITHUB, "git@github.com:a/infra.git", NULL, "https://github.com/a/x", "a/x" },
	{ FORGE_GITHUB, "https://github.com/a/infra", NULL, "git@github.com:a/x.git", "a/x" },
	{ FORGE_GITHUB, "https://github.com/a/infra", NULL, "https://github.com.test/a/x", NULL },
	{ FORGE_GITHUB, "https://github.com/a/infra", NULL, "https://github.com@x.test/a/x", NULL },
	{ FORGE_GITHUB, "https://github.com/a/infra", NULL, "http://github.com/a/x", NULL },
	{ FORGE_GITEA, "https://g.test:3000/a/infra", NULL, "ssh://git@g.test:22/a/x", "a/x" },
	{ FORGE_GITEA, "https://g.test:3000/a/infra", NULL, "https://g.test/a/x", NULL },
	{ FORGE_GITEA, "https://g.test/one/a/infra", NULL, "https://g.test/one/a/x", "a/x" },
	{ FORGE_GITEA, "https://g.test/one/a/infra", NULL, "https://g.test/two/a/x", NULL },
	{ FORGE_GITEA, "https://g.test/a/infra", "https://api.test", "https://g.test/a/x", "a/x" },
	{ FORGE_GITEA, "g.test:a/infra", "https://g.test:3000/api/v1", "https://g.test/a/x", NULL },
	{ FORGE_GITEA, "g.test:a/infra", "https://g.test:3000/api/v1", "https://g.test:3000/a/x",
	  "a/x" },
	{ FORGE_GITEA, "https://g.test/a/infra", NULL, "/srv/a/x.git", NULL },
	{ FORGE_NONE, "https://g.test/a/infra", NULL, "https://g.test/a/x", NULL },
};

static void only_a_repo_on_the_same_server_inherits_the_forge(void **state UNUSED)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) api = text_copy(cases[i].api);
		const struct forge_config host = { cases[i].kind, api };
		scoped(forge_config) own = { 0 };
		bool inherits = forge_config_inherit(&own, cases[i].url, &host, cases[i].main);

		if (inherits != (cases[i].repository != NULL) ||
		    !text_equal(own.repository, cases[i].repository))
			fail_msg("%s beside %s", cases[i].url, cases[i].main);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_repo_on_the_same_server_inherits_the_forge),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
