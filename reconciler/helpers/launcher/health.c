#include "helpers/launcher/health.h"

#include "base/clock.h"
#include "base/text.h"
#include "helpers/launcher/check.h"

/* A check may take as long as the interval, within these bounds. */
enum { CHECK_MIN_S = 5, CHECK_MAX_S = 30 };
/* The pause between two tests for readiness grows with the time waited. */
enum { READY_PAUSE_MIN_MS = 50, READY_PAUSE_MAX_MS = 5000, READY_PAUSE_SHARE = 16 };
enum { BACK_OFF_MAX_S = 5 * 60, RELAPSES_COUNTED = 10, FORGIVEN_AFTER_S = 10 * 60 };
/* A wait that lasts this much longer than it was meant to means that the stack was frozen. */
enum { FROZEN_MS = 1000 };

struct watch {
	struct running *running;
	const struct supervision *settings;
	struct instance_status *state;
	struct check check;
	int64_t due_ms; /* of the next check; 0 if there is to be none */
	int64_t failures;
	bool gave_up;
};

static void watch_release(struct watch *watch)
{
	check_release(&watch->check);
}

static int64_t elapsed_ms(const struct watch *watch)
{
	return clock_monotonic_ms() - watch->running->unit->started_ms;
}

static int64_t time_to_start_ms(const struct watch *watch)
{
	return watch->settings->timeout_s * 1000 - elapsed_ms(watch);
}

static void look_again_in(struct watch *watch, int64_t pause_ms)
{
	watch->due_ms = clock_monotonic_ms() + pause_ms;
}

static void start_test(struct watch *watch, const struct test *test, int64_t timeout_s)
{
	check_start(&watch->check, test, watch->running->launch, watch->state->port, timeout_s);
}

static void start_next_check(struct watch *watch)
{
	const struct supervision *settings = watch->settings;
	int64_t interval_s = settings->health_interval_s;

	watch->due_ms = 0;
	instance_file_read(watch->running->unit->instance_file, watch->state);
	if (instance_has_been_ready(watch->state)) {
		if (interval_s)
			start_test(watch, &settings->health,
				   MIN(MAX(interval_s, CHECK_MIN_S), CHECK_MAX_S));
	} else if (watch->state->start > 1 || time_to_start_ms(watch) <= 0) {
		start_test(watch, &settings->ready, CHECK_MAX_S);
	} else {
		look_again_in(watch, interval_s ? MIN(interval_s * 1000, time_to_start_ms(watch)) :
						  time_to_start_ms(watch));
	}
}

static void give_up(struct watch *watch, const char *cause)
{
	struct instance_status *state = watch->state;

	state->unhealthy = watch->gave_up = true;
	state->unhealthy_at = clock_now();
	state->relapses++;
	snprintf(state->cause, sizeof(state->cause), "%s", cause);
	unit_save(watch->running->unit);
	running_report(watch->running, ", which is unhealthy");
	running_log(watch->running, "%s is unhealthy, and will be restarted: %s",
		    watch->settings->subject, cause);
}

static void end_ready_check(struct watch *watch)
{
	if (watch->check.state == CHECK_PASSED) {
		watch->state->passed = true;
		unit_save(watch->running->unit);
		look_again_in(watch, 0);
	} else if (watch->settings->health_interval_s && time_to_start_ms(watch) <= 0) {
		owned(char) cause = text_format("it was not ready after %lld s: %s",
						(long long)watch->settings->timeout_s,
						watch->check.failure);

		give_up(watch, cause);
	} else {
		look_again_in(watch, MIN(READY_PAUSE_MIN_MS + elapsed_ms(watch) / READY_PAUSE_SHARE,
					 READY_PAUSE_MAX_MS));
	}
}

static void note_health(struct watch *watch)
{
	struct instance_status *state = watch->state;
	bool has_recovered = state->unhealthy;

	watch->failures = 0;
	state->unhealthy = false;
	if (elapsed_ms(watch) > FORGIVEN_AFTER_S * 1000L)
		state->relapses = 0;
	unit_save(watch->running->unit);
	if (!has_recovered)
		return;
	running_report(watch->running, ", which is healthy again");
	running_log(watch->running, "%s is healthy again", watch->settings->subject);
}

static void end_health_check(struct watch *watch)
{
	const struct check *check = &watch->check;

	look_again_in(watch, watch->settings->health_interval_s * 1000);
	if (check->state == CHECK_PASSED) {
		note_health(watch);
		return;
	}
	running_log(watch->running, "health check failed (%lld of %lld): %s%s%s",
		    (long long)++watch->failures, (long long)watch->settings->health_failures,
		    check->failure, check->last_words ? ": " : "",
		    check->last_words ? check->last_words : "");
	if (watch->failures >= watch->settings->health_failures)
		give_up(watch, check->failure);
}

static void advance(struct watch *watch)
{
	if (watch->due_ms && clock_left_ms(watch->due_ms) == 0)
		start_next_check(watch);
	check_advance(&watch->check);
	if (watch->check.state != CHECK_PASSED && watch->check.state != CHECK_FAILED)
		return;
	(instance_has_been_ready(watch->state) ? end_health_check : end_ready_check)(watch);
	check_release(&watch->check);
}

static void wait_for_next_event(struct watch *watch)
{
	if (watch->check.state != CHECK_RUNNING) {
		running_wait(watch->running, watch->due_ms ? clock_left_ms(watch->due_ms) : -1);
		return;
	}

	int timeout_ms = MIN(check_wait_ms(&watch->check), FROZEN_MS);
	int64_t frozen_after_ms = clock_monotonic_ms() + timeout_ms + FROZEN_MS;

	running_wait(watch->running, timeout_ms);
	/* The service was frozen too, so the check would fail through no fault of its own. */
	if (clock_left_ms(frozen_after_ms) == 0) {
		check_release(&watch->check);
		look_again_in(watch, 0);
	}
}

bool health_watch(struct running *running)
{
	struct unit *unit = running->unit;
	scoped(watch) watch = { running, &unit->settings, &unit->state };

	/* Any port may be published without a restart, and the forwarder then needs to know. */
	if (unit->settings.health_interval_s || unit->state.port)
		look_again_in(&watch, 0);
	while (!running->ended && !running->asked_to_stop) {
		advance(&watch);
		if (watch.gave_up)
			break;
		wait_for_next_event(&watch);
	}
	return watch.gave_up;
}

/* systemd adds a second of its own, which is all that the first restart waits. */
void health_back_off(struct running *running)
{
	uint32_t relapses = MIN(running->unit->state.relapses, RELAPSES_COUNTED);
	int pause_s = relapses > 1 ? MIN(1 << relapses, BACK_OFF_MAX_S) : 0;
	int64_t until_ms = clock_monotonic_ms() + pause_s * 1000L;

	if (pause_s && !running->asked_to_stop)
		running_log(running,
			    "it has been unhealthy %u times in a row, so its restart waits %d s",
			    running->unit->state.relapses, pause_s);
	while (!running->asked_to_stop && clock_left_ms(until_ms) > 0)
		running_wait(running, clock_left_ms(until_ms));
}
