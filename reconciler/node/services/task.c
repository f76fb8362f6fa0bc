#include "node/services/task.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/launch.h"
#include "base/random.h"
#include "base/text.h"
#include "node/sandbox/sandbox.h"
#include "node/services/cause.h"
#include "node/systemd/stop_watch.h"
#include "node/systemd/unit_name.h"

#define LAUNCHER LAUNCH_HELPERS "/paddock-launch"
#define ISOLATED_ID "apart"

struct task {
	struct host *host;
	char *stack, *unit;
	bool asked; /* its state has been read once; a signal tells of any change */
	struct task_end end;

	/* These tell the cause of its end. */
	struct cap_watch caps;
	char *own_slice;	/* or NULL */
	struct stop_watch stop; /* only of a task with `stdio` */
	int64_t timeout_s, expires;
	char *cause;
};

static int append_stdio(const int *stdio, sd_bus_message *message)
{
	if (!stdio)
		return 0;
	return sd_bus_message_append(message, "(sv)(sv)(sv)", "StandardInputFileDescriptor", "h",
				     stdio[0], "StandardOutputFileDescriptor", "h", stdio[1],
				     "StandardErrorFileDescriptor", "h", stdio[2]);
}

/*
 * A oneshot unit with RemainAfterExit= keeps its exit status, and does not count death by SIGTERM
 * as success.
 */
static int append_command(const char *unit, int64_t timeout_s, sd_bus_message *message)
{
	owned(char) file = text_format(LAUNCH_FILES "/%s", unit);
	uint64_t timeout_us = timeout_s ? (uint64_t)timeout_s * 1000000 : UINT64_MAX;

	return sd_bus_message_append(message, "(sv)(sv)(sv)(sv)", "Type", "s", "oneshot",
				     "RemainAfterExit", "b", 1, "TimeoutStartUSec", "t", timeout_us,
				     "ExecStart", "a(sasb)", 1, LAUNCHER, 2, LAUNCHER, file, 0);
}

/*
 * Without accounting of its own, the unit's OOM kills and refused forks are counted in its slice.
 */
static int append_accounting(const struct task *task, sd_bus_message *message)
{
	int result = 0;

	if (!task->own_slice)
		return 0;
	if (task->caps.items[0].cgroup.legacy)
		result = sd_bus_message_append(message, "(sv)", "MemoryAccounting", "b", 0);
	if (result >= 0 && cap_watch_has_cap(&task->caps, RESOURCE_TASKS))
		result = sd_bus_message_append(message, "(sv)(sv)", "TasksAccounting", "b", 0,
					       "TasksMax", "t", UINT64_MAX);
	return result;
}

static int start_unit(struct task *task, const struct task_request *request,
		      const struct definition *definition, struct error *err)
{
	owned(message) message = NULL;

	task->timeout_s = request->timeout_s;
	list_each (setting, definition)
		if (text_equal(setting->key, "Slice"))
			cap_watch_start(&task->caps, task->host, setting->value);
	if (request->stdio && stop_watch_start(&task->stop, task->host, task->unit, err) < 0)
		return -1;
	if (manager_message(task->host, "StartTransientUnit", &message, err) < 0)
		return -1;
	if (sd_bus_message_append(message, "ss", task->unit, "fail") < 0 ||
	    sd_bus_message_open_container(message, 'a', "(sv)") < 0 ||
	    definition_append(definition, message) < 0 ||
	    append_command(task->unit, request->timeout_s, message) < 0 ||
	    append_stdio(request->stdio, message) < 0 || append_accounting(task, message) < 0 ||
	    sd_bus_message_close_container(message) < 0 ||
	    sd_bus_message_append(message, "a(sa(sv))", 0) < 0)
		return error_set(err, FAULT_TRANSIENT, "cannot describe %s to systemd", task->unit);
	return manager_send(task->host, message, NULL, err);
}

static struct task *task_new(struct host *host, const char *stack, const char *unit)
{
	struct task *task = xalloc(sizeof(*task));

	*task = (struct task){ .host = host, .stack = text_copy(stack), .unit = text_copy(unit) };
	return task;
}

/*
 * The kernel deletes a unit's counters when its command ends, but those of a slice can still be
 * read. So a user's command that runs under a cap gets a slice of its own. Returns NULL for other
 * tasks.
 */
static char *name_own_slice(const struct host *host, const struct task_request *request,
			    const char *id)
{
	const struct record *record = request->record;
	owned(char) outer = unit_name_of_slice(record->name, record->release->spec->parent);
	scoped(cap_watch) caps = { 0 };

	if (!request->stdio || request->isolated)
		return NULL;
	cap_watch_start_late(&caps, host, outer);
	if (!cap_watch_has_cap(&caps, RESOURCE_MEMORY) && !cap_watch_has_cap(&caps, RESOURCE_TASKS))
		return NULL;
	return text_format("%.*s-" KIND_EXEC ":%s.slice", (int)(strlen(outer) - strlen(".slice")),
			   outer, id);
}

int task_start(struct host *host, const struct task_request *request, struct task **out,
	       struct error *err)
{
	const struct record *record = request->record;

	if (!sandbox_is_prepared(host, record))
		return error_set(err, FAULT_MISSING, "stack '%s' is not running", record->name);

	scoped(definition) definition = { 0 };
	owned(char) id = request->isolated ? text_copy(ISOLATED_ID) : random_hex(6);
	owned(char) unit = unit_name_of_kind(request->label && !request->isolated ? KIND_CHECK :
										    KIND_EXEC,
					     record->name, id);
	owned(task) task = task_new(host, record->name, unit);

	task->own_slice = name_own_slice(host, request, id);
	task->expires = record->expires;

	const struct sandbox_command command = { .record = record,
						 .service = request->service,
						 .replica = request->replica,
						 .argv = request->argv,
						 .env = request->env,
						 .source = request->source,
						 .label = request->label,
						 .slice = task->own_slice,
						 .isolated = request->isolated };

	definition_add(&definition, "Description", "Paddock task in %s", record->name);
	if (request->label && text_ends_with(request->label, "/ready") && request->service)
		definition_add(&definition, "Environment", LAUNCH_PROBE "=1");
	if (sandbox_add_command(host, task->unit, &command, &definition, err) < 0 ||
	    start_unit(task, request, &definition, err) < 0)
		return -1;
	*out = take(task);
	return 0;
}

int task_start_defined(struct host *host, const char *stack, const char *unit,
		       const struct definition *definition, int64_t timeout_s, struct task **out,
		       struct error *err)
{
	owned(task) task = task_new(host, stack, unit);

	if (start_unit(task, &(struct task_request){ .timeout_s = timeout_s }, definition, err) < 0)
		return -1;
	*out = take(task);
	return 0;
}

void task_end_isolated(struct host *host, const char *stack)
{
	owned(char) unit = unit_name_of_kind(KIND_EXEC, stack, ISOLATED_ID);

	task_free(task_new(host, stack, unit));
}

int task_signal(struct task *task, int signal, struct error *err)
{
	return unit_signal(task->host, task->unit, "main", signal, err);
}

/*
 * The sandbox's file comes first, since it reflects a renewal since the task began. It may be gone
 * already.
 */
static bool has_expired(const struct task *task)
{
	owned(char) inside = text_format(SANDBOX_DIRECTORY "/%s/root" LAUNCH_EXPIRY, task->stack);
	owned(char) path = host_path(task->host, inside);
	owned(char) text = file_read_text(path);
	uint64_t expires = 0;

	if (!text || !text_to_number(text, INT64_MAX, &expires))
		expires = (uint64_t)task->expires;
	return expires && clock_now() >= (int64_t)expires;
}

static const char *how_stopped(const struct task *task)
{
	return has_expired(task) ? "stopped because its stack expired" : "stopped with its stack";
}

/* A command that was stopped has not succeeded, even if it exited with 0. */
static int end_as_stopped(struct task *task, struct error *err)
{
	const struct stop_watch *stop = &task->stop;
	int signal = stop->code == CLD_EXITED ? 0 : stop->status;

	if (!stop->status)
		return error_set(err, FAULT_TRANSIENT, "the command was %s", how_stopped(task));
	task->cause = text_format("it was %s", how_stopped(task));
	task->end = (struct task_end){ .ended = true,
				       .status = signal ? 128 + signal : stop->status,
				       .signal = signal,
				       .cause = task->cause };
	return 0;
}

static void end_as(struct task *task, const struct unit_process *process)
{
	const struct failed_unit failed = { task->stack, task->unit, process->status, &task->caps,
					    .alone = task->own_slice != NULL };

	if (process->timed_out)
		task->cause = text_format("it ran out of time after %lld s",
					  (long long)task->timeout_s);
	else if (process->status != 0)
		task->cause = cause_of_failure(task->host, &failed);
	task->end = (struct task_end){ .ended = true,
				       .status = process->status,
				       .signal = process->signal,
				       .timed_out = process->timed_out,
				       .cause = task->cause };
}

/*
 * Reads the signals that came along with systemd's last answers. For a task without `stdio`, the
 * caller does that.
 */
static bool was_stopped(struct task *task)
{
	scoped(error) ignored = { 0 };

	if (task->stop.filter)
		units_await(task->host, task->unit, 0, NULL, &ignored);
	return task->stop.stopped;
}

static int read_state(struct task *task, struct error *err)
{
	scoped(units) units = { 0 };
	struct unit_process process = { 0 };

	if (units_list(task->host, task->unit, &units, err) < 0)
		return -1;
	task->asked = true;

	enum unit_state state = units_find(&units, task->unit)->state;

	if (state == UNIT_STARTING || state == UNIT_STOPPING)
		return 0;
	if (state != UNIT_DOWN && unit_process(task->host, task->unit, &process, err) < 0)
		return -1;
	if (was_stopped(task) || state == UNIT_DOWN)
		return end_as_stopped(task, err);
	if (!process.started_ms) {
		owned(char) cap = cap_watch_tasks_hit(&task->caps);

		return error_set(err, FAULT_TRANSIENT, "systemd could not start %s%s%s", task->unit,
				 cap ? ": it hit " : "", cap ? cap : "");
	}
	end_as(task, &process);
	return 0;
}

/*
 * A call to systemd can queue signals inside sd-bus, where poll() does not see them. So this
 * repeats until none is left.
 */
static int follow(struct task *task, int timeout_ms, struct task_end *end, struct error *err)
{
	for (bool changed = !task->asked; !task->end.ended; changed = false) {
		int result = changed ?
				     0 :
				     units_await(task->host, task->unit, timeout_ms, &changed, err);

		if (result == 0 && !changed)
			break;
		if (result == 0 && read_state(task, err) == 0)
			continue;
		/* At a shutdown, systemd may be gone right after it has stopped the stacks. */
		if (!was_stopped(task))
			return -1;
		error_release(err);
		if (end_as_stopped(task, err) < 0)
			return -1;
	}
	*end = task->end;
	return 0;
}

int task_poll(struct task *task, struct task_end *end, struct error *err)
{
	return follow(task, 0, end, err);
}

int task_wait(struct task *task, struct task_end *end, struct error *err)
{
	return follow(task, -1, end, err);
}

int task_look(struct task *task, struct task_end *end, struct error *err)
{
	if (!task->end.ended && read_state(task, err) < 0)
		return -1;
	*end = task->end;
	return 0;
}

void task_free(struct task *task)
{
	scoped(error) ignored = { 0 };
	scoped(strings) units = { 0 };

	if (!task)
		return;
	/* Errors are ignored, since whatever is left is removed with the stack. */
	strings_add(&units, task->unit);
	if (task->own_slice)
		strings_add(&units, task->own_slice);
	unit_signal(task->host, task->unit, "all", SIGKILL, &ignored);
	units_stop(task->host, &units, &ignored);
	sandbox_remove_command(task->host, task->stack, task->unit, &ignored);
	cap_watch_release(&task->caps);
	stop_watch_release(&task->stop);
	free(task->own_slice);
	free(task->cause);
	free(task->stack);
	free(task->unit);
	free(task);
}
