#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "notify/incidents.h"
#include "support/specs.h"

#define STACK(phase, more) "{'phase': '" phase "', " more "}"
#define API(state) "'services': [{'name': 'api', 'type': 'web', 'state': '" state "'}]"
#define CRON(run) "'services': [{'name': 'report', 'type': 'cron', 'last_run': " run "}]"
#define RUN(result) STACK("ready", CRON("{'result': '" result "', 'exit_status': 3}"))

#define READY STACK("ready", API("running"))
#define STARTING STACK("provisioning", API("running"))
#define FAILED STACK("failed", "'reason': 'it broke', 'culprit': 'api', " API("running"))
#define UNHEALTHY STACK("failed", "'culprit': 'api', 'attempt': null, " API("unhealthy"))
#define HELD STACK("held", "'reason': 'too many', " API("running"))

static const struct record proven = { .state = RECORD_READY };

/* A stack over time. A test changes `seen` between two looks. */
struct watch {
	struct incidents incidents;
	struct observation seen;
	const struct record *record; /* or NULL */
	struct notifications news;   /* of the last look */
	struct buffer told;
};

#define WATCH \
	{ \
		.seen = {.stack = "shop", .now = 1000, .release = "a", .declared = true } \
	}

static void watch_release(struct watch *watch)
{
	incidents_release(&watch->incidents);
	notifications_release(&watch->news);
	buffer_release(&watch->told);
}

/* `status` is JSON with single quotes, or NULL. Returns what is told, as in "failed api;". */
static const char *look(struct watch *watch, const char *status)
{
	owned(char) text = text_copy(status);
	scoped(conditions) conditions = { 0 };

	for (char *quote = text; quote && (quote = strchr(quote, '\''));)
		*quote = '"';

	owned(json) json = text ? json_loads(text, 0, NULL) : NULL;
	struct observation seen = watch->seen;

	assert_true(json || !status);
	conditions_of_stack(json, &(struct background){ watch->record }, &conditions);
	seen.conditions = &conditions;
	notifications_release(&watch->news);
	buffer_release(&watch->told);
	incidents_update(&watch->incidents, &seen, &watch->news);
	list_each (news, &watch->news)
		buffer_printf(&watch->told, "%s %s;", event_name(news->event),
			      news->service ? news->service : "-");
	return buffer_text(&watch->told);
}

static void a_release_fails_once_whatever_phases_follow(void **state UNUSED)
{
	scoped(watch) watch = WATCH;

	assert_string_equal(look(&watch, READY), "");
	watch.seen.release = "b";
	assert_string_equal(look(&watch, FAILED), "failed api;");
	assert_string_equal(watch.news.items[0].message, "it broke");
	assert_string_equal(look(&watch, STARTING), "");
	assert_string_equal(look(&watch, FAILED), "");
	watch.seen.release = "c";
	assert_string_equal(look(&watch, FAILED), "failed api;");
	watch.seen.release = "d";
	assert_string_equal(look(&watch, STACK("sleeping", API("stopped"))), "recovered -;");
	assert_string_equal(look(&watch, READY), "");
	assert_int_equal(watch.incidents.count, 0);
}

static void what_only_seems_well_has_not_recovered(void **state UNUSED)
{
	scoped(watch) watch = WATCH;

	assert_string_equal(look(&watch, FAILED), "failed api;");
	watch.seen.release = "earlier";
	watch.seen.outdated = true;
	assert_string_equal(look(&watch, STACK("ready", "'paused': true")), "");
	watch.seen.outdated = false;
	watch.seen.stale = true;
	assert_string_equal(look(&watch, READY), "");
	watch.seen.stale = false;
	assert_string_equal(look(&watch, READY), "recovered -;");

	watch.seen.declared = false;
	assert_string_equal(look(&watch, HELD), "held -;");
	assert_string_equal(look(&watch, READY), "");
	watch.seen.declared = true;
	assert_string_equal(look(&watch, READY), "recovered -;");
}

static void an_unhealthy_service_is_not_also_a_failure(void **state UNUSED)
{
	scoped(watch) watch = WATCH;

	watch.record = &proven;
	assert_string_equal(look(&watch, UNHEALTHY), "unhealthy api;");
	assert_string_equal(look(&watch, STARTING), "");
	assert_string_equal(look(&watch, STACK("ready", API("stopped"))), "");
	assert_string_equal(look(&watch, UNHEALTHY), "");
	assert_string_equal(look(&watch, READY), "recovered api;");
	watch.record = NULL;
	assert_string_equal(
		look(&watch, STACK("failed", "'culprit': 'api', 'attempt': {}, " API("unhealthy"))),
		"failed api;unhealthy api;");
}

static void a_crash_loop_is_one_trouble_with_its_repair_and_outlasts_sleep(void **state UNUSED)
{
	const struct record unrepaired = { .state = RECORD_REPAIR_FAILED,
					   .reason = "it broke",
					   .culprit = "api" };
	scoped(watch) watch = WATCH;

	watch.record = &proven;
	watch.seen.running_release = "a";
	assert_string_equal(look(&watch,
				 STACK("failed", "'culprit': 'api', " API("crash-looping"))),
			    "failed api;");
	watch.record = &unrepaired;
	assert_string_equal(look(&watch, FAILED), "");
	watch.record = &proven;
	for (int i = 0; i < 2; i++, watch.seen.now += 60)
		assert_string_equal(look(&watch, STACK("sleeping", API("stopped"))), "");
	assert_string_equal(look(&watch, READY), "");
	watch.seen.now += 10;
	assert_string_equal(look(&watch, READY), "recovered api;");
}

static void runs_fail_once_until_one_succeeds(void **state UNUSED)
{
	const char *const cases[][2] = {
		{ RUN("failed"), "a run of 'report' failed with exit status 3" },
		{ RUN("timeout"), "a run of 'report' timed out" },
		{ RUN("interrupted"), "a run of 'report' was interrupted" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(watch) watch = WATCH;

		assert_string_equal(look(&watch, RUN("ok")), "");
		assert_string_equal(look(&watch, cases[i][0]), "run-failed report;");
		assert_string_equal(watch.news.items[0].message, cases[i][1]);
		watch.seen.release = "b";
		assert_string_equal(look(&watch, STACK("ready", CRON("null"))), "");
		assert_string_equal(look(&watch, RUN("failed")), "");
		assert_string_equal(look(&watch, RUN("ok")), "recovered report;");
	}
}

static void what_is_removed_does_not_recover(void **state UNUSED)
{
	const char *const ends[] = { NULL, STACK("destroying", API("running")),
				     STACK("expired", "'services': []"),
				     STACK("ready", "'services': []") };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		scoped(watch) watch = WATCH;

		watch.record = &proven;
		assert_string_equal(look(&watch, UNHEALTHY), "unhealthy api;");
		assert_string_equal(look(&watch, ends[i]), "");
		assert_string_equal(look(&watch, READY), "");
	}
}

/* Counts the notifications of a day in which the stack is in trouble once in each period. */
static size_t count_a_day(struct watch *watch, const char *trouble, int64_t period_s)
{
	size_t count = 0;

	for (int64_t passed_s = 0; passed_s < 24 * 3600; passed_s += 5, watch->seen.now += 5) {
		look(watch, passed_s % period_s == 0 ? trouble : READY);
		count += watch->news.count;
	}
	return count;
}

static void flapping_ends_in_one_standing_trouble(void **state UNUSED)
{
	scoped(watch) crashing = WATCH;
	scoped(watch) hanging = WATCH;
	scoped(watch) seldom = WATCH;

	hanging.record = seldom.record = &proven;
	assert_int_equal(count_a_day(&crashing, FAILED, 10), 1);
	assert_int_equal(count_a_day(&hanging, UNHEALTHY, 120), 5);
	assert_int_equal(count_a_day(&seldom, UNHEALTHY, 6 * 3600), 8);
	hanging.seen.now += 5 * 60;
	assert_string_equal(look(&hanging, READY), "recovered api;");
}

static void slack_gets_foreign_text_as_text(void **state UNUSED)
{
	const struct notification news = { EVENT_FAILED, "shop", "api",
					   "`<!channel> & <https://a.test|b>\n", "abcdef0123" };
	owned(char) body = notification_body(&news, "web-1", NOTIFY_SLACK);
	owned(json) json = json_loads(body, 0, NULL);

	assert_int_equal(json_object_size(json), 1);
	assert_string_equal(json_get_text(json, "text"),
			    "*failed* `shop` on `web-1` at `abcdef0`: "
			    "`\\x60&lt;!channel&gt; &amp; &lt;https:\u200b//a.test|b&gt;\\n`");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_release_fails_once_whatever_phases_follow),
		cmocka_unit_test(what_only_seems_well_has_not_recovered),
		cmocka_unit_test(an_unhealthy_service_is_not_also_a_failure),
		cmocka_unit_test(a_crash_loop_is_one_trouble_with_its_repair_and_outlasts_sleep),
		cmocka_unit_test(runs_fail_once_until_one_succeeds),
		cmocka_unit_test(what_is_removed_does_not_recover),
		cmocka_unit_test(flapping_ends_in_one_standing_trouble),
		cmocka_unit_test(slack_gets_foreign_text_as_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
