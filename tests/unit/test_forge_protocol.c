/* The reconciler trusts nothing in a reply of paddock-forge, and gives it no more than it needs. */
#include "support/playground.h"

#include <string.h>

#include "forge/client/forge.h"
#include "forge/protocol.h"
#include "model/pull.h"

static const struct forge_config gitea = { .kind = FORGE_GITEA, .token_file = "token" };

/* JSON with single quotes, which read better inside a C string. */
static json_t *parse(const char *text)
{
	owned(char) copy = text_copy(text);

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';

	json_t *json = json_loads(copy, JSON_DECODE_ANY, NULL);

	assert_non_null(json);
	return json;
}

static int accept_into(struct remote *remote, enum forge_request kind, const char *text,
		       struct error *err)
{
	owned(json) arguments = parse("{'branches': ['main'], 'known': {'github:1:9': 9}}");
	owned(json) reply = parse(text);

	return forge_reply_accept(kind, arguments, reply, &gitea, remote, err);
}

static bool is_accepted(enum forge_request kind, const char *text)
{
	scoped(error) err = { 0 };

	return accept_into(&(struct remote){ 0 }, kind, text, &err) == 0;
}

static bool is_listed(const char *number, const char *key, const char *actor, const char *head)
{
	owned(char) reply =
		text_format("{'pulls': [{'number': %s, 'key': '%s', 'actor': '%s', 'head': '%s'}]}",
			    number, key, actor, head);

	return is_accepted(FORGE_LIST_PULLS, reply);
}

static void a_pull_request_passes_for_nothing_else(void **state UNUSED)
{
	assert_true(is_listed("7", "gitea:1:7", "gitea:ann", "ab12"));
	assert_true(is_listed("9", "github:1:9", "gitea:ghost", "ab12"));
	assert_false(is_listed("0", "gitea:1:7", "gitea:ann", "ab12"));
	assert_false(is_listed("4294967296", "gitea:1:7", "gitea:ann", "ab12"));
	assert_false(is_listed("7", "preview/x", "gitea:ann", "ab12"));
	assert_false(is_listed("7", "gitea:1:7", "root", "ab12"));
	assert_false(is_listed("7", "gitea:1:7", "gitea:ann\\nResult: ok", "ab12"));
	assert_false(is_listed("7", "gitea:1:7", "gitea:ann", "--all"));
	assert_false(is_listed("7, 'repo': 'api'", "gitea:1:7", "gitea:ann", "ab12"));
}

static bool is_listed_with_title(const char *title)
{
	owned(char) members = text_format("7, 'title': '%s'", title);

	return is_listed(members, "gitea:1:7", "gitea:ann", "ab12");
}

static void a_title_is_one_short_line(void **state UNUSED)
{
	owned(char) longest = text_format("%*s", PULL_TITLE_MAX, "x");
	owned(char) longer = text_format("%sx", longest);

	assert_true(is_listed_with_title(longest));
	assert_false(is_listed_with_title(longer));
	assert_false(is_listed_with_title("one\\ntwo"));
	assert_false(is_listed_with_title("\\u001b[2J"));
}

static void a_missing_result_is_not_an_empty_one(void **state UNUSED)
{
	assert_true(is_accepted(FORGE_LIST_PULLS, "{'pulls': []}"));
	assert_false(is_accepted(FORGE_LIST_PULLS, "{}"));
	assert_true(is_accepted(FORGE_OPEN_PULL, "{'number': 1}"));
	assert_false(is_accepted(FORGE_OPEN_PULL, "{}"));
	assert_true(is_accepted(FORGE_REVOKE, "{}"));
	assert_false(is_accepted(FORGE_REVOKE, "null"));
}

static void a_minted_token_must_fit_a_lease(void **state UNUSED)
{
	owned(char) huge = text_format("{'token': '%070000d', 'expires': '2030-01-01'}", 0);

	assert_true(is_accepted(FORGE_MINT, "{'token': 'ghs_a', 'expires': '2030-01-01'}"));
	assert_false(is_accepted(FORGE_MINT, "{'token': 'ghs_a'}"));
	assert_false(is_accepted(FORGE_MINT, "{'token': 'a b', 'expires': '2030-01-01'}"));
	assert_false(is_accepted(FORGE_MINT, huge));
}

static void git_gets_only_a_token_even_from_a_failure(void **state UNUSED)
{
	scoped(remote) remote = { 0 };
	scoped(error) err = { 0 };

	assert_works(remote_init(&remote, "https://tea.test/a/b", "mirror", &err));
	assert_works(
		accept_into(&remote, FORGE_SIGN_IN, "{'git': {'password': 'a\\nurl=x'}}", &err));
	assert_null(remote.password);
	assert_refused(accept_into(&remote, FORGE_SIGN_IN,
				   "{'error': 'no\\u001b[2J', 'git': {'password': 'abc'}}", &err),
		       FAULT_TRANSIENT, "no\\x1b[2J");
	assert_string_equal(remote.password, "abc");
	assert_string_equal(remote.user, "paddock");
}

static char *request_text(enum forge_request kind, const struct forge_config *config)
{
	owned(json) arguments = json_object();

	forge_request_build(kind, arguments, config, &(struct remote){ 0 }, NULL);
	return json_canonical(arguments);
}

static void the_credential_is_read_for_each_request_that_needs_it(void **state UNUSED)
{
	owned(char) missing = request_text(FORGE_REPORT, &gitea);

	shell("echo s3cret > token");

	owned(char) report = request_text(FORGE_REPORT, &gitea);
	owned(char) revoke = request_text(FORGE_REVOKE, &gitea);

	assert_non_null(strstr(missing, "cannot read"));
	assert_non_null(strstr(report, "s3cret"));
	assert_null(strstr(revoke, "s3cret"));
}

static void check_row(const struct forge_access *access, const struct forge_operations *operations)
{
	assert_true(access->name && access->git_user && access->read_credential);
	assert_true(operations->sign_in && operations->list_pulls && operations->report &&
		    operations->open_pull && operations->merge);
	assert_int_equal(operations->mint_token != NULL, access->mints_tokens);
	assert_int_equal(operations->revoke_token != NULL, access->mints_tokens);
}

static void both_halves_of_each_forge_agree(void **state UNUSED)
{
#define CHECK_ROW(kind, access, operations) check_row(&(access), &(operations));
	FORGE_TABLE(CHECK_ROW)
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pull_request_passes_for_nothing_else),
		cmocka_unit_test(a_title_is_one_short_line),
		cmocka_unit_test(a_missing_result_is_not_an_empty_one),
		cmocka_unit_test(a_minted_token_must_fit_a_lease),
		cmocka_unit_test(git_gets_only_a_token_even_from_a_failure),
		playground_test(the_credential_is_read_for_each_request_that_needs_it),
		cmocka_unit_test(both_halves_of_each_forge_agree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
