#include "spec/fields/quantity.h"
#include "support/specs.h"

static void durations_are_read_and_written(void **state UNUSED)
{
	static const struct {
		const char *written, *shortest;
		int64_t seconds;
	} cases[] = {
		{ "0s", "0s", 0 },	   { "60s", "1m", 60 },	    { "1m30s", "90s", 90 },
		{ "1h 30m", "90m", 5400 }, { "48h", "2d", 172800 }, { "86401s", "1d1s", 86401 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) text = duration_format(cases[i].seconds);
		scoped(error) err = { 0 };
		int64_t seconds = -1;

		assert_int_equal(duration_parse(cases[i].written, &seconds, &err), 0);
		assert_int_equal(seconds, cases[i].seconds);
		assert_string_equal(text, cases[i].shortest);
	}
}

static void anything_else_is_refused_with_a_hint(void **state UNUSED)
{
	static const char *const cases[] = {
		"",
		"5",
		"s",
		"-5s",
		"1.5h",
		"5ms",
		"5M",
		"1m1h",
		"1h30",
		"3651d",
		"99999999999999999999s",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(error) err = { 0 };
		int64_t seconds = 0;

		assert_int_equal(duration_parse(cases[i], &seconds, &err), -1);
		assert_non_null(err.hint);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_are_read_and_written),
		cmocka_unit_test(anything_else_is_refused_with_a_hint),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
