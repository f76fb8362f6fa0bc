/* The text of a pass, and the codes that lead to one. */
#include "base/clock.h"
#include "base/text.h"
#include "routes/front/codes.h"
#include "support/playground.h"

static const struct pass_scope scope = { "secret", "web.test", "0123456789ab" };

static void a_pass_is_read_only_in_its_own_scope(void **state UNUSED)
{
	const struct pass_scope others[] = { { "another", scope.site, scope.incarnation },
					     { scope.secret, "api.test", scope.incarnation },
					     { scope.secret, scope.site, "" } };
	owned(char) pass = pass_issue(&scope, &(struct grounds){ GROUNDS_SHARE, "5f0c" });
	scoped(grounds) read = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_false(pass_read(&others[i], pass, &read));
	assert_false(pass_read(&scope, NULL, &read));
	assert_true(pass_read(&scope, pass, &read));
	assert_int_equal(read.kind, GROUNDS_SHARE);
	assert_string_equal(read.id, "5f0c");
}

static void a_pass_that_is_changed_or_cut_anywhere_is_refused(void **state UNUSED)
{
	owned(char) pass = pass_issue(&scope, &(struct grounds){ GROUNDS_SESSION, "5f0c" });
	scoped(grounds) read = { 0 };

	for (size_t i = 0; pass[i]; i++) {
		owned(char) cut = text_slice(pass, i);
		owned(char) changed = text_copy(pass);

		changed[i] ^= 1;
		assert_false(pass_read(&scope, cut, &read));
		assert_false(pass_read(&scope, changed, &read));
	}
}

static char *issue(struct codes *codes, const char *session)
{
	struct site_entry *entry = xalloc(sizeof(*entry));

	entry->grounds.id = text_copy(session);
	strings_add(&entry->stops, scope.site);
	return codes_issue(codes, entry);
}

static bool works(struct codes *codes, const char *code)
{
	owned(site_entry) entry = codes_redeem(codes, code, scope.site);

	return entry != NULL;
}

static void a_code_ends_with_its_use_or_its_time(void **state UNUSED)
{
	scoped(codes) codes = { 0 };
	owned(char) late = issue(&codes, "a");
	owned(char) timely = issue(&codes, "a");

	codes.items[0].deadline_ms = clock_monotonic_ms();
	assert_false(works(&codes, late));
	assert_true(works(&codes, timely));
	assert_false(works(&codes, timely));
}

static void many_codes_of_one_session_end_only_its_own(void **state UNUSED)
{
	scoped(codes) codes = { 0 };
	owned(char) others = issue(&codes, "a");
	owned(char) first = issue(&codes, "b");

	for (int i = 0; i < 5000; i++)
		free(issue(&codes, "b"));
	assert_false(works(&codes, first));
	assert_true(works(&codes, others));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pass_is_read_only_in_its_own_scope),
		cmocka_unit_test(a_pass_that_is_changed_or_cut_anywhere_is_refused),
		cmocka_unit_test(a_code_ends_with_its_use_or_its_time),
		cmocka_unit_test(many_codes_of_one_session_end_only_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
