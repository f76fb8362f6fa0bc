#include "node/systemd/unit_query.h"

#include <string.h>

#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "node/systemd/manager.h"
#include "node/systemd/unit_name.h"

/*
 * These are asked for one by one, since getting all of a service's hundreds of properties is far
 * slower.
 */
enum property { MAIN_PID, RESTARTS, STARTED_AT, STATUS_TEXT, CONTROL_GROUP };

enum { PROPERTY_COUNT = CONTROL_GROUP + 1 };

static const char *const property_names[] = { "MainPID", "NRestarts", "ExecMainStartTimestamp",
					      "StatusText", "ControlGroup" };

/* A unit that systemd has listed, and the calls that ask for its properties. */
struct queried_unit {
	struct unit_query *query;
	char *stack, *control_group;
	struct instance instance;
	pid_t command; /* as the launcher has reported it, or 0 */
	sd_bus_slot *calls[PROPERTY_COUNT];
};

struct unit_query {
	struct host *host;
	unit_query_handler *done;
	void *context;
	bool outside; /* of the manager's PID namespace */
	sd_bus_slot *listing;
	struct {
		struct queried_unit **items;
		size_t count;
	} units;
	struct strings held; /* the stacks whose holder runs */
	size_t unanswered;
	bool failed;
};

static enum instance_state state_of(const char *active, const char *detail, const char *job)
{
	if (text_after(detail, "auto-restart") && !text_equal(job, "stop"))
		return INSTANCE_RESTARTING;
	if (text_equal(job, "restart") ||
	    (text_equal(job, "start") && !text_equal(active, "active")))
		return INSTANCE_STARTING;
	if (text_equal(active, "inactive"))
		return INSTANCE_STOPPED;
	if (text_equal(active, "failed"))
		return INSTANCE_FAILED;
	if (text_equal(job, "stop") || text_equal(active, "deactivating"))
		return INSTANCE_STOPPING;
	if (text_equal(active, "activating"))
		return INSTANCE_STARTING;
	return text_equal(detail, "exited") ? INSTANCE_DONE : INSTANCE_RUNNING;
}

/* `depth` is how many PID namespaces below the manager's the process is. */
static bool has_managers_pid(const char *pid, pid_t managers, size_t depth)
{
	owned(char) path = text_format("/proc/%s/status", pid);
	owned(char) status = file_read_text(path);
	owned(char) wanted = text_format("%d", managers);
	char *line = status ? strstr(status, "\nNSpid:") : NULL;
	scoped(strings) pids = { 0 };

	/* The line has the process's pid in each namespace, the innermost last. */
	if (!line++)
		return false;
	strings_split(&pids, strsep(&line, "\n"), "\t");
	return pids.count > depth && text_equal(pids.items[pids.count - 1 - depth], wanted);
}

/*
 * Translates the instance's pid from the manager's PID namespace to ours. A control group lists its
 * processes by the pids of whoever reads it.
 */
static pid_t pid_from_outside(const struct host *host, const struct queried_unit *queried)
{
	static const char *const hierarchies[] = { CGROUP_ROOT "/systemd", CGROUP_ROOT };
	scoped(strings) pids = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(hierarchies) && pids.count == 0; i++) {
		owned(char) inner = text_format("%s%s/cgroup.procs", hierarchies[i],
						queried->control_group);
		owned(char) path = host_path(host, inner);
		owned(char) text = file_read_text(path);

		strings_split(&pids, text ? text : "", "\n");
	}
	list_each (pid, &pids)
		if (has_managers_pid(*pid, queried->instance.pid, queried->command != 0))
			return (pid_t)strtol(*pid, NULL, 10);
	return 0;
}

/*
 * A unit's main process is the launcher, so its command has no pid until the launcher has reported
 * one. A unit that runs without such a report was started by a version that had no launcher.
 */
static pid_t pid_of_command(const struct queried_unit *queried)
{
	if (queried->instance.pid && queried->command)
		return queried->command;
	return queried->instance.state == INSTANCE_STARTING ? 0 : queried->instance.pid;
}

static struct observed_stack *find_or_add(struct map *stacks, const char *name)
{
	struct observed_stack *stack = map_get(stacks, name);

	if (!stack) {
		stack = xalloc(sizeof(*stack));
		stack->sandbox = SANDBOX_ABSENT;
		map_put(stacks, name, stack);
	}
	return stack;
}

static void finish(struct unit_query *query)
{
	struct map stacks = { 0 };

	list_each (name, &query->held)
		find_or_add(&stacks, *name)->sandbox = SANDBOX_RUNNING;
	list_each (item, &query->units) {
		struct queried_unit *queried = *item;
		struct observed_stack *stack = find_or_add(&stacks, queried->stack);

		queried->instance.pid = pid_of_command(queried);
		if (queried->control_group && queried->instance.pid)
			queried->instance.pid = pid_from_outside(query->host, queried);
		*list_add(&stack->instances) = queried->instance;
		queried->instance = (struct instance){ 0 };
	}
	query->done(query->failed ? NULL : &stacks, query->context);
	map_release_with(&stacks, observed_stack_free);
}

static int read_property(sd_bus_message *reply, enum property property,
			 struct queried_unit *queried)
{
	const char *text = NULL;
	uint64_t time_us = 0;
	int result;

	switch (property) {
	case MAIN_PID:
		return sd_bus_message_read(reply, "v", "u", &queried->instance.pid);
	case RESTARTS:
		return sd_bus_message_read(reply, "v", "u", &queried->instance.restarts);
	case STARTED_AT:
		result = sd_bus_message_read(reply, "v", "t", &time_us);
		queried->instance.started_at = (int64_t)(time_us / 1000000);
		return result;
	case STATUS_TEXT:
		result = sd_bus_message_read(reply, "v", "s", &text);
		text = result > 0 ? text_after(text, LAUNCH_STATUS) : NULL;
		queried->command = text ? (pid_t)strtol(text, NULL, 10) : 0;
		return result;
	case CONTROL_GROUP:
		result = sd_bus_message_read(reply, "v", "s", &text);
		queried->control_group = text_copy(text);
		return result;
	}
	abort();
}

static int on_property(sd_bus_message *reply, void *context, sd_bus_error *unused)
{
	struct queried_unit *queried = context;
	struct unit_query *query = queried->query;
	const sd_bus_slot *call = sd_bus_get_current_slot(sd_bus_message_get_bus(reply));

	(void)unused;
	for (int property = 0; property < PROPERTY_COUNT; property++)
		if (queried->calls[property] == call &&
		    (sd_bus_message_is_method_error(reply, NULL) ||
		     read_property(reply, property, queried) < 0))
			query->failed = true;
	if (--query->unanswered == 0)
		finish(query);
	return 0;
}

static void ask_properties(struct queried_unit *queried, const char *object)
{
	struct unit_query *query = queried->query;
	int end = query->outside ? PROPERTY_COUNT : PROPERTY_COUNT - 1;

	for (int property = 0; property < end; property++) {
		if (sd_bus_call_method_async(host_bus(query->host), &queried->calls[property],
					     SYSTEMD_SERVICE, object,
					     "org.freedesktop.DBus.Properties", "Get", on_property,
					     queried, "ss", SYSTEMD_SERVICE ".Service",
					     property_names[property]) < 0)
			query->failed = true;
		else
			query->unanswered++;
	}
}

static void add_unit(struct unit_query *query, const char *unit, const char *object,
		     enum instance_state state)
{
	owned(char) held = unit_name_to_stack_of_holder(unit);
	scoped(unit_name) name = { 0 };

	if (held && state != INSTANCE_STOPPED && state != INSTANCE_FAILED)
		strings_add(&query->held, held);
	if (!unit_name_parse(unit, &name))
		return;

	struct queried_unit *queried = xalloc(sizeof(*queried));

	*list_add(&query->units) = queried;
	queried->query = query;
	queried->stack = take(name.stack);
	queried->instance = (struct instance){ .service = take(name.service),
					       .replica = name.replica,
					       .role = name.role,
					       .state = state,
					       .unit = text_copy(unit) };
	/*
	 * Asking about a stopped unit could load it again, and the signals of that would cause
	 * another query.
	 */
	if (name.role == ROLE_MAIN && state != INSTANCE_STOPPED)
		ask_properties(queried, object);
}

static int on_listing(sd_bus_message *reply, void *context, sd_bus_error *unused)
{
	struct unit_query *query = context;
	const char *unit, *active, *detail, *object, *job;
	int result = sd_bus_message_is_method_error(reply, NULL) ?
			     -1 :
			     sd_bus_message_enter_container(reply, 'a', LISTED_UNIT);

	(void)unused;
	while (result > 0 &&
	       (result = sd_bus_message_read(reply, LISTED_UNIT, &unit, NULL, NULL, &active,
					     &detail, NULL, &object, NULL, &job, NULL)) > 0)
		add_unit(query, unit, object, state_of(active, detail, job));
	if (result < 0)
		query->failed = true;
	if (query->unanswered == 0)
		finish(query);
	return 0;
}

struct unit_query *unit_query_start(struct host *host, const struct strings *stacks,
				    unit_query_handler *done, void *context)
{
	owned(unit_query) query = xalloc(sizeof(*query));
	owned(message) call = NULL;
	scoped(strings) patterns = { 0 };

	*query = (struct unit_query){ .host = host,
				      .done = done,
				      .context = context,
				      .outside = !host_shares_namespace(host, "pid") };
	list_each (stack, stacks) {
		owned(char) pattern = unit_name_pattern(*stack);

		strings_add(&patterns, pattern);
	}
	if (patterns.count == 0)
		strings_add(&patterns, STACK_UNITS_PATTERN);
	if (sd_bus_message_new_method_call(host_bus(host), &call, SYSTEMD_SERVICE, SYSTEMD_PATH,
					   SYSTEMD_MANAGER, "ListUnitsByPatterns") < 0 ||
	    sd_bus_message_append(call, "as", 0) < 0 ||
	    sd_bus_message_append_strv(call, patterns.items) < 0 ||
	    sd_bus_call_async(host_bus(host), &query->listing, call, on_listing, query, 0) < 0)
		return NULL;
	return take(query);
}

void unit_query_free(struct unit_query *query)
{
	if (!query)
		return;
	list_each (item, &query->units) {
		struct queried_unit *queried = *item;

		for (size_t i = 0; i < PROPERTY_COUNT; i++)
			sd_bus_slot_unref(queried->calls[i]);
		free(queried->instance.service);
		free(queried->instance.unit);
		free(queried->control_group);
		free(queried->stack);
		free(queried);
	}
	free(query->units.items);
	strings_release(&query->held);
	sd_bus_slot_unref(query->listing);
	free(query);
}
