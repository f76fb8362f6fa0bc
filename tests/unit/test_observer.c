/* The observer, against a real systemd. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <signal.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "node/systemd/host.h"
#include "node/systemd/observer.h"
#include "support/booted.h"

#define API "paddock-web@shop:api.service"
#define JOB "paddock-job@blog:migrate.service"

enum { PATIENCE_MS = 60000 };

struct scene {
	struct booted *booted;
	struct host *own_connection;
	sd_event *loop;
	struct observer *observer;
	struct strings told; /* each stack that the handler was called for; "*" for NULL */
};

#define run_until(scene, condition) \
	for (int64_t deadline_ms = clock_monotonic_ms() + PATIENCE_MS; !(condition); \
	     sd_event_run((scene)->loop, 100000)) \
	assert_true(clock_left_ms(deadline_ms) > 0)

static void on_change(const char *stack, void *context)
{
	strings_add(&((struct scene *)context)->told, stack ? stack : "*");
}

static int setup(void **state)
{
	struct scene *scene = *state = xalloc(sizeof(*scene));
	scoped(error) err = { 0 };

	if (booted_setup((void **)&scene->booted) < 0)
		return -1;
	assert_true(sd_event_new(&scene->loop) >= 0);
	booted_check(host_connect(scene->booted->data_dir, &scene->own_connection, &err), &err);
	return observer_new(scene->own_connection, scene->loop, NULL, on_change, scene,
			    &scene->observer, &err);
}

static int teardown(void **state)
{
	struct scene *scene = *state;

	observer_free(scene->observer);
	host_free(scene->own_connection);
	sd_event_unref(scene->loop);
	strings_release(&scene->told);
	booted_teardown((void **)&scene->booted);
	free(scene);
	return 0;
}

static const struct instance *seen(const struct scene *scene, const char *stack,
				   const char *service)
{
	return observed_instance(observer_observed(scene->observer), stack, service, 1, ROLE_MAIN);
}

static bool is(const struct scene *scene, const char *stack, const char *service,
	       enum instance_state state)
{
	const struct instance *instance = seen(scene, stack, service);

	return observed_is_current(observer_observed(scene->observer), stack) &&
	       (instance ? instance->state : INSTANCE_STOPPED) == state;
}

static void start(struct scene *scene, const char *unit, const char *lines)
{
	booted_define(scene->booted, unit, lines);
	booted_order(scene->booted, "StartUnit", unit);
}

static void a_service_is_followed_through_its_life(void **state)
{
	struct scene *scene = *state;

	assert_false(observer_observed(scene->observer)->known);
	run_until(scene, strings_contain(&scene->told, "*"));
	start(scene, API, "Type=exec\nExecStart=/bin/sleep 7654321\nRestart=always");
	run_until(scene, is(scene, "shop", "api", INSTANCE_RUNNING));
	assert_true(strings_contain(&scene->told, "shop"));

	pid_t pid = seen(scene, "shop", "api")->pid;
	owned(char) path = text_format("/proc/%d/cmdline", pid);
	scoped(buffer) arguments = { 0 };
	scoped(error) err = { 0 };

	booted_check(file_read(path, 4096, &arguments, &err), &err);
	assert_int_equal(arguments.size, 19);
	assert_memory_equal(arguments.data, "/bin/sleep\0007654321", 19);
	assert_true(seen(scene, "shop", "api")->started_at > 0);

	kill(pid, SIGKILL);
	run_until(scene, is(scene, "shop", "api", INSTANCE_RUNNING) &&
				 seen(scene, "shop", "api")->restarts == 1);
	booted_order(scene->booted, "StopUnit", API);
	run_until(scene, is(scene, "shop", "api", INSTANCE_STOPPED));
}

static void jobs_are_done_or_failed(void **state)
{
	struct scene *scene = *state;

	start(scene, JOB, "Type=oneshot\nRemainAfterExit=yes\nExecStart=/bin/true");
	start(scene, "paddock-job@blog:broken.service", "Type=oneshot\nExecStart=/bin/false");
	run_until(scene, is(scene, "blog", "migrate", INSTANCE_DONE));
	run_until(scene, is(scene, "blog", "broken", INSTANCE_FAILED));
}

static void a_queued_start_is_not_a_stop(void **state)
{
	struct scene *scene = *state;

	run_until(scene, observer_observed(scene->observer)->known);
	start(scene, JOB, "Type=oneshot\nExecStart=/bin/sleep infinity");
	start(scene, API, "ExecStart=/bin/sleep infinity\n[Unit]\nAfter=" JOB);
	observer_refresh(scene->observer, "shop");
	assert_false(observed_is_current(observer_observed(scene->observer), "shop"));
	run_until(scene, observed_is_current(observer_observed(scene->observer), "shop"));
	assert_true(is(scene, "shop", "api", INSTANCE_STARTING));
}

static void inits_are_passed_over(void **state)
{
	struct scene *scene = *state;

	run_until(scene, observer_observed(scene->observer)->known);
	start(scene, "paddock-init@shop:db.service", "ExecStart=/bin/sleep infinity");
	booted_await(scene->booted, "paddock-init@shop:db.service", "active");
	observer_refresh(scene->observer, "empty");
	run_until(scene, strings_contain(&scene->told, "empty"));
	assert_false(strings_contain(&scene->told, "shop"));
	assert_int_equal(observer_observed(scene->observer)->stacks.count, 0);
}

static void a_dead_host_is_unknown_not_empty(void **state)
{
	struct scene *scene = *state;

	run_until(scene, observer_observed(scene->observer)->known);
	strings_release(&scene->told);
	kill(host_state_of(scene->booted->host)->pid, SIGKILL);
	run_until(scene, strings_contain(&scene->told, "*"));
	assert_true(observer_lost(scene->observer));
	assert_false(observed_is_current(observer_observed(scene->observer), "shop"));
}

#define watched(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		watched(a_service_is_followed_through_its_life), watched(jobs_are_done_or_failed),
		watched(a_queued_start_is_not_a_stop),		 watched(inits_are_passed_over),
		watched(a_dead_host_is_unknown_not_empty),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
