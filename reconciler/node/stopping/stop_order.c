#include "node/stopping/stop_order.h"

#include <assert.h>
#include <fnmatch.h>
#include <signal.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "node/sandbox/directory.h"
#include "node/sandbox/holder.h"
#include "node/sandbox/task_lock.h"
#include "node/systemd/unit_name.h"

/*
 * A wave is a set of units that stop together. This file has one line for each wave, with patterns
 * as `systemctl stop` takes them. Units that no line matches, such as the proxies, stop last.
 * stop_stack.sh uses this name too, and its number is the version of the format.
 */
#define WAVES_FILE "stop-order-1"
#define DEPENDENCIES_FILE "dependencies.json"
#define SHUTDOWN_UNIT "paddock_stop.service"

enum { DEPENDENCIES_VERSION = 1, WAVES_FILE_MAX = 1 << 20 };
/* After this long all that is left stops at once, so that a long chain cannot put a stop off. */
enum { ORDERED_MS = 60000 };
/* How long tasks have from SIGTERM until the rest stops, as services have until SIGKILL. */
enum { TASKS_GRACE_MS = 10000, TASKS_PAUSE_MS = 2 };

struct waves {
	struct strings *items;
	size_t count;
};

static void waves_release(struct waves *waves)
{
	list_each (wave, waves)
		strings_release(wave);
	free(waves->items);
}

static char *path_of(const struct host *host, const char *stack, const char *file)
{
	owned(char) inside = text_format(SANDBOX_DIRECTORY "/%s/%s", stack, file);

	return host_path(host, inside);
}

static void add_pattern(struct strings *wave, const char *kind, const char *stack, const char *name)
{
	owned(char) pattern = unit_name_of_kind(kind, stack, name);

	strings_add(wave, pattern);
}

/*
 * The first wave has the timers and sockets, which could start a unit again, and `on_clone`, which
 * may use any service.
 */
static void add_first_wave(const char *stack, struct waves *waves)
{
	owned(char) any = unit_name_pattern(stack);
	struct strings *wave = list_add(waves);

	strings_addf(wave, "%s.timer", any);
	strings_addf(wave, "paddock-" KIND_INGRESS "@%s:*.socket", stack);
	strings_addf(wave, "paddock-" KIND_ALLOW "@%s:*.socket", stack);
	add_pattern(wave, service_type_name(SERVICE_JOB), stack, "on_clone");
}

static void add_service(const char *stack, const struct service *service, struct strings *wave)
{
	owned(char) replicas = text_format("%s:*", service->name);

	add_pattern(wave, service_type_name(service->type), stack, service->name);
	if (service->replicas > 1 || service_overlaps(service))
		add_pattern(wave, service_type_name(service->type), stack, replicas);
	if (service->init.argv.count > 0)
		add_pattern(wave, KIND_INIT, stack, service->name);
}

/* Adds the running services, either the stores or the others, that no running one comes after. */
static void find_unneeded(const struct map *running, const struct dependencies *dependencies,
			  bool stores, struct strings *names)
{
	list_each (entry, running) {
		const struct service *service = entry->value;
		bool needed = false;

		list_each (other, running)
			needed = needed ||
				 dependencies_is_after(dependencies, other->key, entry->key);
		if (!needed && stores == (service->type == SERVICE_STORE))
			strings_add(names, entry->key);
	}
}

static void plan_waves(const char *stack, const struct stack *spec,
		       const struct dependencies *dependencies, struct waves *waves)
{
	scoped(map) running = { 0 };

	add_first_wave(stack, waves);
	list_each (service, &spec->services)
		map_put(&running, service->name, service);
	/* There is no cycle, so every round finds a service. */
	while (running.count > 0) {
		scoped(strings) names = { 0 };
		struct strings *wave = list_add(waves);

		find_unneeded(&running, dependencies, false, &names);
		if (names.count == 0)
			find_unneeded(&running, dependencies, true, &names);
		assert(names.count > 0);
		list_each (name, &names)
			add_service(stack, map_remove(&running, *name), wave);
	}
}

/* For a stack that has no recorded order. */
static void guess_waves(const char *stack, struct waves *waves)
{
	add_first_wave(stack, waves);

	struct strings *clients = list_add(waves);

	add_pattern(clients, KIND_INIT, stack, "*");
	for (enum service_type type = SERVICE_WORKER; type <= SERVICE_STATIC; type++)
		if (type != SERVICE_STORE)
			add_pattern(clients, service_type_name(type), stack, "*");
	add_pattern(list_add(waves), service_type_name(SERVICE_STORE), stack, "*");
}

int stop_order_write(const struct host *host, const char *stack, const struct stack *spec,
		     const struct dependencies *dependencies, struct error *err)
{
	owned(char) json_path = path_of(host, stack, DEPENDENCIES_FILE);
	owned(char) waves_path = path_of(host, stack, WAVES_FILE);
	owned(json) json = json_pack("{si so}", "version", DEPENDENCIES_VERSION, "after",
				     dependencies_to_json(dependencies));
	owned(char) text = json_canonical(json);
	scoped(waves) waves = { 0 };
	scoped(buffer) lines = { 0 };

	plan_waves(stack, spec, dependencies, &waves);
	list_each (wave, &waves) {
		owned(char) line = strings_join(wave, " ");

		buffer_printf(&lines, "%s\n", line);
	}
	if (file_replace_text(json_path, text, (struct file_options){ 0 }, err) < 0 ||
	    file_replace_text(waves_path, buffer_text(&lines), (struct file_options){ 0 }, err) < 0)
		return error_wrap(err, "cannot record the order in which services stop");
	return 0;
}

int stop_order_read(const struct host *host, const char *stack, struct dependencies *dependencies,
		    struct error *err)
{
	owned(char) path = path_of(host, stack, DEPENDENCIES_FILE);
	owned(json) json = NULL;

	if (!file_exists(path))
		return 0;
	if (json_read(path, &json, err) < 0 ||
	    json_check_version(json, DEPENDENCIES_VERSION, err) < 0)
		return error_wrap(err, "cannot read the order in which services stop");
	dependencies_add_json(dependencies, json_object_get(json, "after"));
	return 0;
}

int stop_order_adopt(const struct host *host, const struct map *records, struct error *err)
{
	list_each (entry, records) {
		const struct record *record = entry->value;
		owned(char) path = path_of(host, record->name, WAVES_FILE);
		scoped(dependencies) dependencies = { 0 };

		if (!record_is_live(record) || !sandbox_is_prepared(host, record) ||
		    file_exists(path))
			continue;
		/* In the middle of an update, the release before it may be the one that runs. */
		if (record->fallback)
			dependencies_add_spec(&dependencies, record->fallback->spec);
		dependencies_add_spec(&dependencies, record->release->spec);
		if (stop_order_write(host, record->name, record->release->spec, &dependencies,
				     err) < 0)
			return -1;
	}
	return 0;
}

/* The unit starts with the root slice, but an earlier Paddock may have started that without it. */
int stop_order_enable_at_shutdown(struct host *host, struct error *err)
{
	return unit_start(host, SHUTDOWN_UNIT, err);
}

/* A stop must not fail just because its order cannot be read, so the order is then guessed. */
static void read_waves(const struct host *host, const char *stack, struct waves *waves)
{
	owned(char) path = path_of(host, stack, WAVES_FILE);
	scoped(error) ignored = { 0 };
	scoped(buffer) text = { 0 };
	scoped(strings) lines = { 0 };

	if (file_read(path, WAVES_FILE_MAX, &text, &ignored) < 0) {
		guess_waves(stack, waves);
		return;
	}
	strings_split(&lines, buffer_text(&text), "\n");
	list_each (line, &lines)
		strings_split(list_add(waves), *line, " ");
}

static size_t wave_of(const struct waves *patterns, const char *unit)
{
	for (size_t i = 0; i < patterns->count; i++)
		list_each (pattern, &patterns->items[i])
			if (fnmatch(*pattern, unit, 0) == 0)
				return i;
	/* A socket stops before the proxy that it would start again. */
	return patterns->count + (text_ends_with(unit, ".service") ? 1 : 0);
}

/* Adds each unit of one stack to the wave that it belongs in. */
static void sort_units(const struct host *host, const char *stack, const struct strings *units,
		       struct waves *waves)
{
	scoped(waves) patterns = { 0 };

	read_waves(host, stack, &patterns);
	list_each (unit, units) {
		size_t index = wave_of(&patterns, *unit);

		while (waves->count <= index)
			*list_add(waves) = (struct strings){ 0 };
		strings_add(&waves->items[index], *unit);
	}
}

static int stop_waves(struct host *host, const struct waves *waves, struct error *err)
{
	int64_t ordered_ms = failpoint_number("stop.ordered-ms", ORDERED_MS);
	int64_t deadline_ms = clock_monotonic_ms() + ordered_ms;
	scoped(strings) late = { 0 };

	list_each (wave, waves) {
		if (clock_left_ms(deadline_ms) == 0)
			strings_extend(&late, wave);
		else if (units_stop(host, wave, err) < 0)
			return -1;
	}
	if (late.count > 0)
		log_warning("stopping in order has taken %d s, so the last %zu units stop together",
			    (int)(ordered_ms / 1000), late.count);
	return units_stop(host, &late, err);
}

/* Returns the stack's closed lock if it has tasks, which have then been signalled; or else -1. */
static int signal_tasks(struct host *host, const char *stack)
{
	owned_fd lock = task_lock_close(host, stack);

	if (task_lock_is_free(lock))
		return -1;
	/* A holder ignores the signal. If it cannot be sent, the tasks end with their holder. */
	for (enum holder_kind kind = HOLDER_STACK; kind <= HOLDER_TURN; kind++) {
		owned(char) unit = holder_unit(stack, kind);
		scoped(error) ignored = { 0 };

		unit_signal(host, unit, SIGTERM, &ignored);
	}
	return fd_take(&lock);
}

static void await_tasks(int lock, int64_t deadline_ms)
{
	while (!task_lock_is_free(lock) && clock_left_ms(deadline_ms) > 0)
		clock_sleep_ms(TASKS_PAUSE_MS);
}

void stop_order_end_tasks(struct host *host, const char *stack)
{
	owned_fd lock = signal_tasks(host, stack);

	await_tasks(lock, clock_monotonic_ms() + TASKS_GRACE_MS);
}

static void end_tasks_of_all(struct host *host, const struct strings *stacks)
{
	int64_t deadline_ms = clock_monotonic_ms() + TASKS_GRACE_MS;
	int *locks = xresize(NULL, stacks->count + 1, sizeof(*locks));

	for (size_t i = 0; i < stacks->count; i++)
		locks[i] = signal_tasks(host, stacks->items[i]);
	for (size_t i = 0; i < stacks->count; i++) {
		await_tasks(locks[i], deadline_ms);
		fd_close(&locks[i]);
	}
	free(locks);
}

int stop_order_stop(struct host *host, const char *stack, const struct strings *units,
		    struct error *err)
{
	scoped(waves) waves = { 0 };

	sort_units(host, stack, units, &waves);
	return stop_waves(host, &waves, err);
}

int stop_order_stop_all(struct host *host, struct error *err)
{
	scoped(strings) stacks = { 0 };
	scoped(waves) waves = { 0 };

	if (sandbox_list(host, &stacks, err) < 0)
		return -1;
	end_tasks_of_all(host, &stacks);
	list_each (stack, &stacks) {
		owned(char) pattern = unit_name_pattern(*stack);
		scoped(units) loaded = { 0 };
		scoped(strings) names = { 0 };

		if (units_list(host, pattern, &loaded, err) < 0)
			return -1;
		list_each (unit, &loaded)
			strings_add(&names, unit->name);
		sort_units(host, *stack, &names, &waves);
	}
	if (stop_waves(host, &waves, err) < 0)
		return -1;
	/* Without the files, SHUTDOWN_UNIT does not go through the stacks again when it stops. */
	list_each (stack, &stacks) {
		owned(char) path = path_of(host, *stack, WAVES_FILE);

		if (file_remove(path, err) < 0)
			return -1;
	}
	return 0;
}
