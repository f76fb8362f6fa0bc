/* The edges that a story cannot reach: the exact second, and keys that no stack has. */
#include "support/playground.h"

#include "identity/jwt.h"

#define KEY "0123456789abcdef0123456789abcdef"

static int accept_at(const char *key, int64_t now, struct error *err)
{
	const struct jwt_requirements required = { .key = key, .now = now };
	owned(json) claims = json_pack("{si si}", "nbf", 100, "exp", 200);
	owned(json) accepted = NULL;
	owned(char) token = NULL;

	assert_int_equal(jwt_issue(claims, KEY, &token, err), 0);
	if (jwt_accept(token, &required, &accepted, err) < 0)
		return -1;
	assert_true(json_equal(claims, accepted));
	return 0;
}

static void a_token_is_in_force_from_nbf_until_before_exp(void **state UNUSED)
{
	scoped(error) err = { 0 };

	assert_refused(accept_at(KEY, 99, &err), FAULT_DENIED, "not valid yet");
	assert_works(accept_at(KEY, 100, &err));
	assert_works(accept_at(KEY, 199, &err));
	assert_refused(accept_at(KEY, 200, &err), FAULT_DENIED, "expired");
}

static void a_short_key_neither_signs_nor_vouches(void **state UNUSED)
{
	owned(json) claims = json_object();
	owned(char) token = NULL;
	scoped(error) err = { 0 };

	assert_refused(accept_at("", 150, &err), FAULT_INPUT, "shorter than 32 bytes");
	assert_refused(jwt_issue(claims, &KEY[1], &token, &err), FAULT_INPUT, "shorter");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_token_is_in_force_from_nbf_until_before_exp),
		cmocka_unit_test(a_short_key_neither_signs_nor_vouches),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
