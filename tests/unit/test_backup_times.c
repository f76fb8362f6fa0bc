/* When a scheduled backup is due, tried again, and overdue. */
#include "base/clock.h"
#include "model/backup.h"
#include "spec/fields/cron.h"
#include "support/specs.h"

static int64_t at(const char *text)
{
	int64_t moment = 0;

	assert_true(clock_parse(text, &moment));
	return moment;
}

static void a_schedule_fires_next_at_its_first_later_minute(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{ "0 3 * * *", "2030-01-01T02:59:59Z", "2030-01-01T03:00:00Z" },
		{ "0 3 * * *", "2030-12-31T03:00:00Z", "2031-01-01T03:00:00Z" },
		{ "*/20 * * * *", "2030-01-01T10:41:00Z", "2030-01-01T11:00:00Z" },
		{ "0 0 29 2 *", "2030-01-01T00:00:00Z", "2032-02-29T00:00:00Z" },
		/* 1 January 2030 is a Tuesday. Sunday is 0 or 7, and either kind of day will do. */
		{ "0 0 * * 7", "2030-01-01T00:00:00Z", "2030-01-06T00:00:00Z" },
		{ "0 0 15 * 5", "2030-01-01T00:00:00Z", "2030-01-04T00:00:00Z" },
		{ "0 0 2 * 5", "2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(cron_next(cases[i][0], at(cases[i][1])), at(cases[i][2]));
}

static void a_failed_backup_is_tried_again_and_becomes_overdue(void **state UNUSED)
{
	const struct backup_policy nightly = { .schedule = "0 3 * * *" };
	int64_t due = at("2030-01-02T03:00:00Z"), next_due = at("2030-01-03T03:00:00Z");
	scoped(backup_history) history = { 0 };

	backup_history_follow(&history, &nightly, at("2030-01-01T12:00:00Z"));
	assert_int_equal(backup_next_at(&history, &nightly), due);

	backup_history_fail(&history, "full", due);
	assert_int_equal(backup_next_at(&history, &nightly), due + 60);
	backup_history_fail(&history, "full", due + 60);
	assert_int_equal(backup_next_at(&history, &nightly), due + 180);
	assert_false(backup_is_overdue(&history, &nightly, due + 3599));
	assert_true(backup_is_overdue(&history, &nightly, due + 3600));

	backup_history_succeed(&history, due + 4000);
	assert_false(backup_is_overdue(&history, &nightly, due + 4000));
	assert_int_equal(backup_next_at(&history, &nightly), next_due);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_schedule_fires_next_at_its_first_later_minute),
		cmocka_unit_test(a_failed_backup_is_tried_again_and_becomes_overdue),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
