/* The decisions of a forge's client that need no server. */
#include "support/playground.h"

#include <string.h>

#include "base/text.h"
#include "forge/client/approval.h"
#include "forge/client/listing.h"
#include "forge/client/posting.h"
#include "forge/client/rate_limit.h"
#include "support/quoted_json.h"

static void the_api_follows_from_the_url(void **state UNUSED)
{
	static const struct {
		enum forge_kind kind;
		const char *url, *api;
	} cases[] = {
		{ FORGE_GITHUB, "https://github.com/a/b.git", "https://api.github.com" },
		{ FORGE_GITHUB, "git@github.com:a/b.git", "https://api.github.com" },
		{ FORGE_GITHUB, "ssh://git@ssh.github.com:443/a/b", "https://api.github.com" },
		{ FORGE_GITHUB, "https://u:p@hub.test:8443/a/b/", "https://hub.test:8443/api/v3" },
		{ FORGE_GITEA, "ssh://git@tea.test:2222/a/b.git", "https://tea.test/api/v1" },
		{ FORGE_GITEA, "https://tea.test/git/a/b.git", "https://tea.test/git/api/v1" },
		{ FORGE_GITEA, "http://[::1]:3000/a/b", "http://[::1]:3000/api/v1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(forge_config) config = { .kind = cases[i].kind };
		scoped(error) err = { 0 };

		assert_works(forge_config_complete(&config, cases[i].url, &err));
		assert_string_equal(config.api, cases[i].api);
		assert_string_equal(config.repository, "a/b");
	}
}

static void assert_url_refused(const char *url, const char *words)
{
	scoped(forge_config) config = { .kind = FORGE_GITEA };
	scoped(error) err = { 0 };

	assert_refused(forge_config_complete(&config, url, &err), FAULT_INPUT, words);
}

static void a_url_that_names_no_safe_forge_is_refused(void **state UNUSED)
{
	scoped(forge_config) named = { .kind = FORGE_GITEA,
				       .api = text_copy("https://tea.test/api/v1") };
	scoped(error) err = { 0 };

	assert_refused(forge_config_complete(&named, "http://tea.test/a/b", &err), FAULT_INPUT,
		       "plain http");
	assert_url_refused("/srv/a/b.git", "does not tell");
	assert_url_refused("file:///srv/a/b.git", "does not tell");
	assert_url_refused("http://tea.test/a/b", "plain http");
	assert_url_refused("http://127.0.0.1.tea.test/a/b", "plain http");
	assert_url_refused("https://tea.test/a/..", "OWNER/NAME");
}

static void only_the_query_of_the_next_link_is_taken(void **state UNUSED)
{
	owned(char) next = http_next_query("<https://a.test/x?page=1>; rel=\"prev\", "
					   "<https://b.test/y?state=open&page=3>; rel=\"next\"");

	assert_string_equal(next, "state=open&page=3");
	assert_null(http_next_query("<https://a.test/x?page=1>; rel=\"first\""));
	assert_null(http_next_query(NULL));
}

static void a_rate_limit_is_told_from_a_refusal(void **state UNUSED)
{
	scoped(http_reply) reply = { .status = HTTP_FORBIDDEN };

	pairs_set(&reply.headers, "x-ratelimit-reset", "1500");
	assert_int_equal(rate_limit_wait_s(&reply, 1000, 0), 0);
	buffer_add_text(&reply.body, "You have exceeded a secondary rate limit");
	assert_int_equal(rate_limit_wait_s(&reply, 1000, 0), 60);
	assert_int_equal(rate_limit_wait_s(&reply, 1000, 2), 240);
	assert_int_equal(rate_limit_wait_s(&reply, 1000, 99), 3600);
	pairs_set(&reply.headers, "x-ratelimit-remaining", "0");
	assert_int_equal(rate_limit_wait_s(&reply, 1000, 0), 500);
	assert_int_equal(rate_limit_wait_s(&reply, 2000, 0), 1);
	pairs_set(&reply.headers, "retry-after", "7");
	assert_int_equal(rate_limit_wait_s(&reply, 1000, 0), 7);
	reply.status = HTTP_NOT_FOUND;
	assert_int_equal(rate_limit_wait_s(&reply, 1000, 0), 0);
}

static bool is_fork(const char *head)
{
	owned(json) pull = quoted_json("{'base': {'repo': {'id': 1}}}");

	json_object_set_new(pull, "head", quoted_json(head));

	owned(json) reduced = listing_reduce_pull(pull);

	return json_get_flag(reduced, "fork");
}

static void only_a_branch_of_the_same_repository_is_no_fork(void **state UNUSED)
{
	assert_false(is_fork("{'ref': 'x', 'repo': {'id': 1, 'fork': true}}"));
	assert_true(is_fork("{'ref': 'x', 'repo': {'id': 2}}"));
	assert_true(is_fork("{'ref': 'x', 'repo': null}"));
	assert_true(is_fork("{'ref': 'refs/pull/3/head', 'repo': {'id': 1}}"));
}

static bool is_bot(const char *user)
{
	owned(json) pull = json_pack("{so}", "user", quoted_json(user));
	owned(json) reduced = listing_reduce_pull(pull);

	return json_get_flag(reduced, "bot");
}

static void a_bot_is_known_by_what_either_forge_says(void **state UNUSED)
{
	assert_true(is_bot("{'login': 'Copilot', 'id': 5, 'type': 'Bot'}"));
	assert_true(is_bot("{'login': 'dependabot[bot]', 'id': 5}"));
	assert_true(is_bot("{'login': 'gitea-actions', 'id': -2}"));
	assert_false(is_bot("{'login': 'Ghost', 'id': -1}"));
	assert_false(is_bot("{'login': 'abbot', 'id': 5, 'type': 'User'}"));
}

/* Adds one user's next review, and checks what then stands for the head "new". */
static void assert_stands(json_t *reviews, const char *text, const char *expected)
{
	owned(json) review = quoted_json(text);

	json_object_set_new(review, "user", quoted_json("{'login': 'u'}"));
	json_array_append_new(reviews, approval_reduce_review(review));

	owned(json) standing = approval_current_reviews(reviews, "new");
	const char *found = json_get_text(json_object_get(standing, "u"), "state");

	assert_string_equal(found ? found : "", expected);
}

static void a_reviewers_last_word_stands(void **state UNUSED)
{
	owned(json) all = json_array();

	assert_stands(all, "{'state': 'APPROVED', 'commit_id': 'old'}", "");
	assert_stands(all, "{'state': 'APPROVED', 'commit_id': null}", "");
	assert_stands(all, "{'state': 'REQUEST_CHANGES', 'commit_id': 'old'}", "CHANGES_REQUESTED");
	assert_stands(all, "{'state': 'APPROVED', 'commit_id': 'new'}", "APPROVED");
	assert_stands(all, "{'state': 'COMMENTED', 'commit_id': 'new'}", "APPROVED");
	assert_stands(all, "{'state': 'APPROVED', 'commit_id': 'new', 'dismissed': true}", "");
}

static void a_description_is_cut_between_characters(void **state UNUSED)
{
	scoped(buffer) text = { 0 };

	for (int i = 0; i < POSTING_DESCRIPTION_MAX - 1; i++)
		buffer_add_text(&text, "é");

	owned(char) full = text_format("%sé", text.data);
	owned(char) over = text_format("%séé", text.data);
	owned(char) expected = text_format("%s…", text.data);
	owned(char) kept = posting_fit_description(full);
	owned(char) cut = posting_fit_description(over);
	owned(char) plain = posting_fit_description("a\n\xF0\x9F\x90\x8E ");

	assert_string_equal(kept, full);
	assert_string_equal(cut, expected);
	assert_string_equal(plain, "a\\n?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_api_follows_from_the_url),
		cmocka_unit_test(a_url_that_names_no_safe_forge_is_refused),
		cmocka_unit_test(only_the_query_of_the_next_link_is_taken),
		cmocka_unit_test(a_rate_limit_is_told_from_a_refusal),
		cmocka_unit_test(only_a_branch_of_the_same_repository_is_no_fork),
		cmocka_unit_test(a_bot_is_known_by_what_either_forge_says),
		cmocka_unit_test(a_reviewers_last_word_stands),
		cmocka_unit_test(a_description_is_cut_between_characters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
