#include <string.h>

#include "base/process.h"
#include "spec/fields/cron.h"
#include "support/specs.h"

static void schedules_become_calendars_that_systemd_takes(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "* * * * *", "*-*-* *:*:00 UTC" },
		{ "0 3 * * *", "*-*-* 03:00:00 UTC" },
		{ "*/20 9-17/4 * * *", "*-*-* 09,13,17:00,20,40:00 UTC" },
		{ "5,1-2 0 29 FEB *", "*-02-29 00:01,02,05:00 UTC" },
		{ "0 0 * */6 7", "Sun *-01,07-* 00:00:00 UTC" },
		{ "0 0 * * fri-sun,0", "Fri,Sat,Sun *-*-* 00:00:00 UTC" },
		{ "0 0 * * 0-6", "*-*-* 00:00:00 UTC" },
		{ "0 0 13 * 5", "*-*-13 00:00:00 UTC|Fri *-*-* 00:00:00 UTC" },
		{ "0 0 */15 * mon", "Mon *-*-01,16,31 00:00:00 UTC" },
	};
	scoped(process) analyze = { 0 };
	scoped(error) err = { 0 };

	strings_add_many(&analyze.argv, "systemd-analyze", "calendar");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(strings) calendars = { 0 };

		assert_int_equal(cron_to_calendars(cases[i][0], NULL, 0, &calendars, &err), 0);

		owned(char) joined = strings_join(&calendars, "|");

		assert_string_equal(joined, cases[i][1]);
		strings_extend(&analyze.argv, &calendars);
	}

	scoped(buffer) output = { 0 };

	assert_int_equal(process_run(&analyze, NULL, 60000, &output, &err), 0);
	assert_null(strstr(buffer_text(&output), "never"));
}

static void bad_schedules_are_refused(void **state UNUSED)
{
	static const char *const cases[] = {
		"",
		"@daily",
		"* * * * * *",
		"60 * * * *",
		"* 24 * * *",
		"* * 0 * *",
		"* * * 13 *",
		"* * * * 8",
		"*/0 * * * *",
		"*/90 * * * *",
		"5/2 * * * *",
		"9-3 * * * *",
		"1,,2 * * * *",
		"1- * * * *",
		"* * * mon *",
		"0 0 30 2 *",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(strings) calendars = { 0 };
		scoped(error) err = { 0 };

		assert_int_equal(cron_to_calendars(cases[i], NULL, 0, &calendars, &err), -1);
		assert_int_equal(err.kind, FAULT_INPUT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(schedules_become_calendars_that_systemd_takes),
		cmocka_unit_test(bad_schedules_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
