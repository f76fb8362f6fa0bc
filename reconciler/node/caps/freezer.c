/*
 * Version 2 of control groups freezes the stack's slice as it is. Version 1 has a
 * hierarchy for freezing that systemd does not manage, so there the processes are
 * first gathered in a group of their own.
 */
#include "node/caps/freezer.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "node/systemd/unit.h"
#include "node/systemd/unit_name.h"

#define V1_FREEZER CGROUP_ROOT "/freezer"
#define V1_SYSTEMD CGROUP_ROOT "/systemd"

enum { SETTLE_TIMEOUT_MS = 10000, PROCESS_LIST_MAX = 1 << 26 };

struct interface {
	const char *control, *freeze, *thaw;
	const char *report, *frozen; /* a file, and what it says once all are frozen */
};

static const struct interface version_1 = { "freezer.state", "FROZEN", "THAWED", "freezer.state",
					    "FROZEN" };
static const struct interface version_2 = { "cgroup.freeze", "1", "0", "cgroup.events",
					    "frozen 1" };

struct freezer {
	struct host *host;
	char *stack;
	const struct interface *interface;
	char *group;  /* the directory of what is frozen */
	char *origin; /* under version 1: the directory of the slice */
	int lifeline; /* the guard thaws when this is closed */
	int64_t began_ms;
};

/* The name matches neither the patterns for the stack's units nor their common drop-in. */
static char *guard_name(const char *stack)
{
	return text_format("paddock_thaw-%s.service", stack);
}

char *freezer_v1_group(const struct host *host, const char *stack)
{
	return text_format(V1_FREEZER "/paddock-%s-%s", host_boot_id(host), stack);
}

static int write_setting(const char *group, const char *name, const char *text, struct error *err)
{
	owned(char) path = text_format("%s/%s", group, name);

	return file_write_in_place(path, text, err);
}

static bool is_frozen(const struct freezer *freezer)
{
	owned(char) path = text_format("%s/%s", freezer->group, freezer->interface->report);
	owned(char) report = file_read_text(path);

	return report && strstr(report, freezer->interface->frozen);
}

/* Adds the processes of a group, and of those below it. Any of them may vanish meanwhile. */
static void list_processes(const char *group, struct strings *pids)
{
	owned(char) path = text_format("%s/cgroup.procs", group);
	scoped(error) ignored = { 0 };
	scoped(buffer) text = { 0 };
	scoped(strings) names = { 0 };

	if (file_read(path, PROCESS_LIST_MAX, &text, &ignored) < 0)
		return;
	strings_split(pids, buffer_text(&text), "\n");
	directory_list(group, &names, &ignored);
	list_each (name, &names) {
		owned(char) below = text_format("%s/%s", group, *name);

		list_processes(below, pids);
	}
}

/*
 * Under version 1, moves the stack's processes into the freezer's group. True if any was outside
 * it.
 */
static bool move_into_v1_group(const struct freezer *freezer)
{
	scoped(error) ignored = { 0 };
	scoped(strings) outside = { 0 };
	scoped(strings) inside = { 0 };

	if (!freezer->origin)
		return false;
	list_processes(freezer->origin, &outside);
	list_processes(freezer->group, &inside);
	list_each (pid, &inside)
		strings_remove(&outside, *pid);
	list_each (pid, &outside)
		write_setting(freezer->group, "cgroup.procs", *pid, &ignored);
	return outside.count > 0;
}

/*
 * Moves the processes out of the freezer's group again, and removes it. If that fails, the group is
 * empty or thawed, and the next pause reuses it.
 */
static void remove_v1_group(const char *group)
{
	scoped(error) ignored = { 0 };
	scoped(strings) pids = { 0 };

	list_processes(group, &pids);
	list_each (pid, &pids)
		write_setting(V1_FREEZER, "cgroup.procs", *pid, &ignored);
	rmdir(group);
}

/*
 * Gets the slice's control group, relative to the hierarchy's root. It is empty if the slice is not
 * active.
 */
static int find_slice(const struct freezer *freezer, const char *parent, char **group,
		      struct error *err)
{
	owned(char) slice = unit_name_of_slice(freezer->stack, parent);
	owned(char) object = NULL;
	int result = sd_bus_path_encode(SYSTEMD_UNIT_PATH, slice, &object);

	if (result >= 0)
		result = sd_bus_get_property_string(host_bus(freezer->host), SYSTEMD_SERVICE,
						    object, SYSTEMD_SERVICE ".Slice",
						    "ControlGroup", NULL, group);
	return result < 0 ? error_code(err, -result, "cannot ask systemd about %s", slice) : 0;
}

static int locate(struct freezer *freezer, const char *parent, struct error *err)
{
	static const char *const unified[] = { CGROUP_ROOT, CGROUP_ROOT "/unified" };
	owned(char) group = NULL;

	if (find_slice(freezer, parent, &group, err) < 0)
		return -1;
	if (!group || !*group)
		return error_set(err, FAULT_TRANSIENT, "the stack is not running");
	freezer->interface = &version_2;
	for (size_t i = 0; i < ARRAY_SIZE(unified); i++) {
		owned(char) control = text_format("%s%s/%s", unified[i], group, version_2.control);

		if (file_exists(control)) {
			freezer->group = path_parent(control);
			return 0;
		}
	}
	freezer->interface = &version_1;
	freezer->origin = text_format(V1_SYSTEMD "%s", group);
	freezer->group = freezer_v1_group(freezer->host, freezer->stack);
	if (!file_exists(V1_FREEZER "/cgroup.procs") || !file_exists(freezer->origin))
		return error_set(err, FAULT_INPUT, "this machine has no cgroup freezer");
	return directory_make(freezer->group, 0755, err);
}

/*
 * The guard is a unit that reads the lifeline, a pipe from the caller, until that is closed or the
 * time is up. It then writes the thaw command to the control file, and so does its ExecStopPost= if
 * it is killed.
 *
 * It keeps the time and thaws by itself, and does not leave that to systemd. Newer versions of
 * systemd wait until a process that they start has begun to run, so a start within the frozen stack
 * stalls them until the thaw.
 */
static int describe_guard(sd_bus_message *request, const char *name, int lifeline, int control,
			  const char *thaw)
{
	owned(char) script = text_format("timeout %d cat; echo %s", FREEZER_LIMIT_S, thaw);

	return sd_bus_message_append(request, "ssa(sv)a(sa(sv))", name, "fail", 10,
				     /* clang-format off */
		"Description", "s", "Thaws a stack after its snapshot",
		"Type", "s", "exec",
		"DefaultDependencies", "b", 0,
		"CollectMode", "s", "inactive-or-failed",
		"RuntimeMaxUSec", "t", (uint64_t)FREEZER_LIMIT_S * 1000000,
		"StandardInputFileDescriptor", "h", lifeline,
		"StandardOutputFileDescriptor", "h", control,
		"StandardError", "s", "null",
		"ExecStart", "a(sasb)", 1, "/bin/sh", 3, "sh", "-c", script, 0,
		"ExecStopPost", "a(sasb)", 1, "/bin/echo", 2, "echo", thaw, 0,
				     /* clang-format on */
				     0);
}

static int start_guard(struct freezer *freezer, struct error *err)
{
	owned(char) name = guard_name(freezer->stack);
	owned(char) path = text_format("%s/%s", freezer->group, freezer->interface->control);
	owned_fd control = open(path, O_WRONLY | O_CLOEXEC);
	owned(message) request = NULL;
	bool active = false;
	int ends[2];

	if (control < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot open '%s'", path);

	owned_fd far_end = ends[0];

	freezer->lifeline = ends[1];
	if (manager_message(freezer->host, "StartTransientUnit", &request, err) < 0)
		return -1;

	int result = describe_guard(request, name, far_end, control, freezer->interface->thaw);

	if (result < 0)
		return error_code(err, -result, "cannot describe %s", name);
	if (manager_send(freezer->host, request, NULL, err) < 0 ||
	    unit_await_start(freezer->host, name, &active, err) < 0)
		return -1;
	return active ? 0 : error_set(err, FAULT_TRANSIENT, "%s does not start", name);
}

/* Tells whether systemd has sent a signal about the stack's units since the last call. */
static int read_signals(const struct freezer *freezer, bool *any, struct error *err)
{
	owned(char) prefix = text_format("%s:", freezer->stack);

	return units_await(freezer->host, prefix, 0, any, err);
}

int freezer_freeze(struct host *host, const struct record *record, struct freezer **out,
		   struct error *err)
{
	const char *stack = record->name;
	owned(freezer) freezer = xalloc(sizeof(*freezer));

	*freezer = (struct freezer){ .host = host, .stack = text_copy(stack), .lifeline = -1 };
	if (freezer_thaw(host, stack, err) < 0 ||
	    locate(freezer, record->release->spec->parent, err) < 0 ||
	    start_guard(freezer, err) < 0 || read_signals(freezer, NULL, err) < 0)
		return -1;
	move_into_v1_group(freezer);
	freezer->began_ms = clock_monotonic_ms();
	if (write_setting(freezer->group, freezer->interface->control, freezer->interface->freeze,
			  err) < 0)
		return -1;
	while (move_into_v1_group(freezer) || !is_frozen(freezer)) {
		if (clock_left_ms(freezer->began_ms + SETTLE_TIMEOUT_MS) == 0)
			return error_set(err, FAULT_TRANSIENT,
					 "its processes do not come to a stop");
		clock_sleep_ms(1);
	}
	*out = take(freezer);
	return 0;
}

int freezer_finish(struct freezer *freezer, int64_t *paused_ms, struct error *err)
{
	/* Nothing else freezes the stack, so if it is frozen now, it has been frozen all along. */
	owned(char) path = text_format("%s/%s", freezer->group, freezer->interface->control);
	owned(char) setting = file_read_text(path);
	bool started = move_into_v1_group(freezer), signalled = false;

	if (write_setting(freezer->group, freezer->interface->control, freezer->interface->thaw,
			  err) < 0)
		return -1;
	*paused_ms += clock_monotonic_ms() - freezer->began_ms;
	if (!text_equal(setting, freezer->interface->freeze))
		return error_set(err, FAULT_TRANSIENT,
				 "the stack was thawed early; a pause lasts %d s at most",
				 FREEZER_LIMIT_S);
	/* Under version 1, a unit that starts is not frozen, and may have ended already. */
	if (freezer->origin && read_signals(freezer, &signalled, err) < 0)
		return -1;
	if (started || signalled)
		return error_set(err, FAULT_TRANSIENT, "a process started during the pause");
	return 0;
}

void freezer_free(struct freezer *freezer)
{
	scoped(error) ignored = { 0 };

	fd_close(&freezer->lifeline);
	freezer_thaw(freezer->host, freezer->stack, &ignored);
	free(freezer->stack);
	free(freezer->group);
	free(freezer->origin);
	free(freezer);
}

/* A stack is frozen only while its guard runs, and the guard thaws it as it stops. */
int freezer_thaw(struct host *host, const char *stack, struct error *err)
{
	owned(char) name = guard_name(stack);
	owned(char) group = freezer_v1_group(host, stack);
	scoped(strings) guard = { 0 };

	strings_add(&guard, name);
	if (units_stop(host, &guard, err) < 0)
		return -1;
	remove_v1_group(group);
	return 0;
}
