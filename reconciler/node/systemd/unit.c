#include "node/systemd/unit.h"

#include <signal.h>
#include <string.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"
#include "spec/stack/stop.h"

/*
 * A service has its `stop.timeout` twice, to drain and to stop, and is then killed. So this limit
 * is for a process that survives even that.
 */
enum { STOP_BOUND_MS = (2 * STOP_TIMEOUT_MAX_S + 35) * 1000 };
/* The state is also polled, in case a signal is missed. */
enum { POLL_MS = 100 };

static int unless_missing(int result, struct error *err)
{
	if (result < 0 && err->kind != FAULT_MISSING)
		return -1;
	if (result < 0)
		error_release(err);
	return 0;
}

static enum unit_state state_of(const char *active, const char *detail, const char *job)
{
	if (text_equal(job, "stop") || text_equal(active, "deactivating"))
		return UNIT_STOPPING;
	if (text_equal(detail, "auto-restart"))
		return UNIT_PAUSED;
	if (text_equal(active, "active"))
		return text_equal(detail, "exited") ? UNIT_EXITED : UNIT_UP;
	if (text_equal(job, "start") || text_equal(active, "activating"))
		return UNIT_STARTING;
	return text_equal(active, "failed") ? UNIT_FAILED : UNIT_DOWN;
}

static int read_list(sd_bus_message *reply, struct units *units, struct error *err)
{
	const char *name = NULL, *description = NULL, *active = NULL, *detail = NULL, *job = NULL;
	int result = sd_bus_message_enter_container(reply, 'a', LISTED_UNIT);

	while (result > 0) {
		result = sd_bus_message_read(reply, LISTED_UNIT, &name, &description, NULL, &active,
					     &detail, NULL, NULL, NULL, &job, NULL);
		if (result > 0)
			*list_add(units) = (struct unit){ text_copy(name), text_copy(description),
							  state_of(active, detail, job) };
	}
	return result < 0 ? error_code(err, -result, "cannot read systemd's list of units") : 0;
}

static int ask_for_list(struct host *host, bool by_pattern, char **names_or_globs,
			struct units *units, struct error *err)
{
	const char *method = by_pattern ? "ListUnitsByPatterns" : "ListUnitsByNames";
	owned(message) request = NULL;
	owned(message) reply = NULL;

	if (manager_message(host, method, &request, err) < 0)
		return -1;
	if ((by_pattern && sd_bus_message_append(request, "as", 0) < 0) ||
	    sd_bus_message_append_strv(request, names_or_globs) < 0)
		return error_set(err, FAULT_TRANSIENT, "cannot ask systemd for its units");
	return manager_send(host, request, &reply, err) < 0 ? -1 : read_list(reply, units, err);
}

/*
 * Adds the names that are loaded, because ListUnitsByNames would load the others. A unit that was
 * up before is seldom gone, so systemd is not asked about it.
 */
static int keep_loaded(struct host *host, char **names, const struct units *before,
		       struct strings *loaded, struct error *err)
{
	for (; *names; names++) {
		enum unit_state state = units_find(before, *names)->state;

		if (state == UNIT_STARTING || state == UNIT_UP ||
		    manager_call(host, "GetUnit", NULL, err, "s", *names) == 0)
			strings_add(loaded, *names);
		else if (unless_missing(-1, err) < 0)
			return -1;
	}
	return 0;
}

/* systemd matches a pattern against every unit that it has, but finds a name at once. */
static int list_matching(struct host *host, char **patterns, struct units *units, struct error *err)
{
	scoped(units) before = *units;
	scoped(strings) loaded = { 0 };

	*units = (struct units){ 0 };
	for (char **pattern = patterns; *pattern; pattern++)
		if (strchr(*pattern, '*'))
			return ask_for_list(host, true, patterns, units, err);
	if (keep_loaded(host, patterns, &before, &loaded, err) < 0)
		return -1;
	return loaded.count > 0 ? ask_for_list(host, false, loaded.items, units, err) : 0;
}

int units_list(struct host *host, const char *pattern, struct units *units, struct error *err)
{
	return list_matching(host, (char *[]){ (char *)pattern, NULL }, units, err);
}

int units_list_named(struct host *host, const struct strings *names, struct units *units,
		     struct error *err)
{
	return list_matching(host, names->count > 0 ? names->items : (char *[]){ NULL }, units,
			     err);
}

const struct unit *units_find(const struct units *units, const char *name)
{
	static const struct unit absent = { .state = UNIT_DOWN };

	list_each (unit, units)
		if (text_equal(unit->name, name))
			return unit;
	return &absent;
}

void units_release(struct units *units)
{
	list_each (unit, units) {
		free(unit->name);
		free(unit->description);
	}
	free(units->items);
	*units = (struct units){ 0 };
}

bool unit_is_running(const struct unit *unit)
{
	return unit->state != UNIT_DOWN && unit->state != UNIT_EXITED && unit->state != UNIT_FAILED;
}

/* A value of type 's' is the caller's to free. */
static int get_property(struct host *host, const char *unit, const char *interface,
			const char *name, char type, void *value, struct error *err)
{
	scoped_bus_error refusal = SD_BUS_ERROR_NULL;
	owned(char) path = NULL;
	int result = sd_bus_path_encode(SYSTEMD_UNIT_PATH, unit, &path);

	if (result >= 0 && type == 's')
		result = sd_bus_get_property_string(host_bus(host), SYSTEMD_SERVICE, path,
						    interface, name, &refusal, value);
	else if (result >= 0)
		result = sd_bus_get_property_trivial(host_bus(host), SYSTEMD_SERVICE, path,
						     interface, name, &refusal, type, value);
	return result < 0 ? manager_failure(result, &refusal, err) : 0;
}

int unit_description(struct host *host, const char *unit, char **description, struct error *err)
{
	return get_property(host, unit, SYSTEMD_SERVICE ".Unit", "Description", 's', description,
			    err);
}

int unit_start_timeout(struct host *host, const char *unit, int64_t *timeout_s, struct error *err)
{
	uint64_t timeout_us = 0;

	if (get_property(host, unit, SYSTEMD_SERVICE ".Service", "TimeoutStartUSec", 't',
			 &timeout_us, err) < 0)
		return -1;
	*timeout_s = (int64_t)(timeout_us / 1000000);
	return 0;
}

int unit_group_id(struct host *host, const char *unit, uint64_t *id, struct error *err)
{
	return get_property(host, unit, SYSTEMD_SERVICE ".Service", "ControlGroupId", 't', id, err);
}

int unit_process(struct host *host, const char *unit, struct unit_process *process,
		 struct error *err)
{
	const char *service = SYSTEMD_SERVICE ".Service";
	owned(char) result = NULL;
	uint64_t started_us = 0;
	uint32_t pid = 0;
	int32_t code = 0, status = 0;

	if (get_property(host, unit, service, "MainPID", 'u', &pid, err) < 0 ||
	    get_property(host, unit, service, "ExecMainStartTimestampMonotonic", 't', &started_us,
			 err) < 0)
		return -1;
	if (pid == 0 &&
	    (get_property(host, unit, service, "ExecMainCode", 'i', &code, err) < 0 ||
	     get_property(host, unit, service, "ExecMainStatus", 'i', &status, err) < 0 ||
	     get_property(host, unit, service, "Result", 's', &result, err) < 0))
		return -1;

	bool killed = code == CLD_KILLED || code == CLD_DUMPED;

	*process = (struct unit_process){ .pid = (pid_t)pid,
					  .started_ms = (int64_t)(started_us / 1000),
					  .status = killed ? 128 + status : status,
					  .signal = killed ? status : 0,
					  .timed_out = text_equal(result, "timeout") };
	return 0;
}

int unit_start(struct host *host, const char *unit, struct error *err)
{
	return manager_call(host, "StartUnit", NULL, err, "ss", unit, "replace");
}

int unit_try_start(struct host *host, const char *unit, bool *accepted, struct error *err)
{
	scoped_bus_error refusal = SD_BUS_ERROR_NULL;
	int result = sd_bus_call_method(host_bus(host), SYSTEMD_SERVICE, SYSTEMD_PATH,
					SYSTEMD_MANAGER, "StartUnit", &refusal, NULL, "ss", unit,
					"replace");

	*accepted = result >= 0;
	if (*accepted || sd_bus_error_has_name(&refusal, SYSTEMD_SERVICE ".OnlyByDependency"))
		return 0;
	return manager_failure(result, &refusal, err);
}

int unit_stop(struct host *host, const char *unit, struct error *err)
{
	return unless_missing(manager_call(host, "StopUnit", NULL, err, "ss", unit, "replace"),
			      err);
}

int unit_signal(struct host *host, const char *unit, int signal, struct error *err)
{
	return unless_missing(manager_call(host, "KillUnit", NULL, err, "ssi", unit, "all", signal),
			      err);
}

int unit_reset_failed(struct host *host, const char *unit, struct error *err)
{
	return unless_missing(manager_call(host, "ResetFailedUnit", NULL, err, "s", unit), err);
}

int unit_await_start(struct host *host, const char *unit, bool *active, struct error *err)
{
	scoped(units) units = { 0 };

	for (;;) {
		if (units_list(host, unit, &units, err) < 0)
			return -1;

		enum unit_state state = units_find(&units, unit)->state;

		*active = state == UNIT_UP || state == UNIT_EXITED;
		if (state != UNIT_STARTING)
			return 0;
		if (units_await(host, unit, POLL_MS, NULL, err) < 0)
			return -1;
	}
}

/* The units are listed first, because stopping one that is not loaded makes systemd load it. */
int units_stop(struct host *host, const struct strings *patterns, struct error *err)
{
	int64_t deadline_ms = clock_monotonic_ms() + STOP_BOUND_MS;
	scoped(strings) asked = { 0 };

	while (patterns->count > 0) {
		scoped(units) units = { 0 };
		const char *awaited = NULL;

		if (list_matching(host, patterns->items, &units, err) < 0)
			return -1;
		list_each (unit, &units) {
			if (unit->state == UNIT_FAILED &&
			    unit_reset_failed(host, unit->name, err) < 0)
				return -1;
			if (unit->state == UNIT_DOWN || unit->state == UNIT_FAILED)
				continue;
			awaited = unit->name;
			if (strings_contain(&asked, unit->name))
				continue;
			strings_add(&asked, unit->name);
			if (unit_stop(host, unit->name, err) < 0)
				return -1;
		}
		if (!awaited)
			return 0;
		if (clock_left_ms(deadline_ms) == 0)
			return error_set(err, FAULT_TRANSIENT, "%s does not stop", awaited);
		if (units_await(host, awaited, POLL_MS, NULL, err) < 0)
			return -1;
	}
	return 0;
}

int units_stop_matching(struct host *host, const char *pattern, struct error *err)
{
	scoped(strings) patterns = { 0 };

	strings_add(&patterns, pattern);
	return units_stop(host, &patterns, err);
}

static bool is_about(sd_bus_message *signal, const char *prefix)
{
	const char *path = sd_bus_message_get_path(signal), *name = NULL;
	owned(char) decoded = NULL;

	if (sd_bus_message_is_signal(signal, SYSTEMD_MANAGER, "JobRemoved"))
		sd_bus_message_read(signal, "uos", NULL, NULL, &name);
	else if (path && sd_bus_path_decode(path, SYSTEMD_UNIT_PATH, &decoded) > 0)
		name = decoded;
	if (!name)
		return false;

	const char *at = strchr(name, '@');

	return text_after(name, prefix) || (at && text_after(at + 1, prefix));
}

/* systemd sends every signal to a direct connection, so no match has to be added. */
int units_await(struct host *host, const char *prefix, int timeout_ms, bool *changed,
		struct error *err)
{
	int64_t deadline_ms = clock_monotonic_ms() + timeout_ms;
	bool found = false;

	for (;;) {
		owned(message) signal = NULL;
		int result = sd_bus_process(host_bus(host), &signal);

		found = found || (signal && is_about(signal, prefix));
		if (result == 0) {
			uint64_t left_us = timeout_ms < 0 ? UINT64_MAX :
							    clock_left_ms(deadline_ms) * 1000ULL;

			if (found || left_us == 0)
				break;
			result = sd_bus_wait(host_bus(host), left_us);
		}
		if (result < 0 && result != -EINTR)
			return error_code(err, -result, "lost the connection to systemd");
	}
	if (changed)
		*changed = found;
	return 0;
}
