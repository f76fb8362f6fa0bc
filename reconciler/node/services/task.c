#include "node/services/task.h"

#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "node/sandbox/cgroup_view.h"
#include "node/sandbox/directory.h"
#include "node/sandbox/launches.h"
#include "node/sandbox/task_lock.h"
#include "node/services/cause.h"
#include "node/services/spawn.h"
#include "node/storage/storage.h"
#include "supervision/activity.h"

/* A task's control group is named after who wants it: a user, or one of Paddock's actions. */
#define OF_USER "command-"
#define OF_ACTION "check-"

/* How long a task's processes have from SIGTERM to SIGKILL, as those of a service have. */
enum { GRACE_MS = 10000, GRACE_PAUSE_MS = 5 };

struct task {
	const struct host *host;
	char *stack;
	enum holder_kind holder;
	bool is_users; /* and not an action's, which fails if the stack stops under it */
	int lock;      /* see task_lock.h */
	int activity;  /* keeps the stack awake; or -1 */
	struct task_group group;
	pid_t launcher;	     /* 0 once it is reaped */
	int ended;	     /* the launcher's pidfd */
	int64_t due_ms;	     /* when it gets the next signal, or 0 */
	const char *stopped; /* how it was stopped from outside, or NULL */
	struct task_end end;

	/* These tell the cause of its end. */
	struct cap_watch caps;
	int64_t timeout_s, expires;
	char *cause;
};

/* Keeps an update from removing the task's control group, its sources and its builds. */
static int claim(const struct task *task, const struct release *release, const char *group,
		 struct error *err)
{
	scoped(strings) names = { 0 };

	strings_add(&names, group);
	storage_list_used(release, &names);
	list_each (name, &names)
		if (task_lock_claim(task->lock, *name) < 0)
			return error_errno(err, "cannot claim the command's files");
	return 0;
}

static int run(struct task *task, const struct task_request *request, pid_t holder,
	       struct launch *launch, struct error *err)
{
	const struct record *record = request->record;
	owned(char) slice = holder_slice(record, task->holder);
	owned(char) above = holder_group(record, task->holder);
	owned(char) id = random_hex(6);
	owned(char) name = text_format("%s%s", task->is_users ? OF_USER : OF_ACTION, id);
	owned(char) identifier = text_format("%s:%s", record->incarnation,
					     request->label ? request->label : "");
	const struct spawn spawn = { .launch = launch,
				     .group = &task->group,
				     .holder = holder,
				     .oom_score = launch_oom_score(record, task->holder),
				     .stdio = request->stdio,
				     .identifier = identifier,
				     .start_pipe = request->start_pipe };

	if (claim(task, record->release, name, err) < 0 ||
	    task_group_make(&task->group, task->host, task->stack, above, name, err) < 0)
		return -1;
	cgroup_view_add(task->host, slice, task->group.group, launch);
	cap_watch_start_group(&task->caps, task->host, slice, task->group.group);

	pid_t launcher = spawn_launcher(task->host, &spawn, err);

	if (launcher < 0)
		return -1;
	task->launcher = launcher;
	task->ended = pidfd_open(launcher, 0);
	if (request->timeout_s)
		task->due_ms = clock_monotonic_ms() + request->timeout_s * 1000;
	return task->ended < 0 ? error_errno(err, "cannot follow the command") : 0;
}

void task_add_script(struct strings *argv, const char *script, const char *name)
{
	strings_add_many(argv, "/usr/bin/env", "-i", "PATH=/usr/bin:/bin", "sh", "-c", script,
			 name);
}

int task_start_launch(const struct host *host, const struct task_request *request,
		      enum holder_kind kind, struct launch *launch, struct task **out,
		      struct error *err)
{
	const struct record *record = request->record;
	owned(task) task = xalloc(sizeof(*task));
	pid_t holder = holder_pid(host, record->name, kind);

	*task = (struct task){ .host = host,
			       .stack = text_copy(record->name),
			       .holder = kind,
			       .is_users = !request->label,
			       .lock = task_lock_take(host, record->name),
			       .activity = -1,
			       .ended = -1,
			       .timeout_s = request->timeout_s,
			       .expires = record->expires };
	if (!holder || task->lock < 0)
		return sandbox_refuse_absent(host, record, err);
	if (run(task, request, holder, launch, err) < 0)
		return -1;
	*out = take(task);
	return 0;
}

int task_start(const struct host *host, const struct task_request *request, struct task **out,
	       struct error *err)
{
	const struct sandbox_command command = { .record = request->record,
						 .service = request->service,
						 .replica = request->replica,
						 .port = request->port,
						 .argv = request->argv,
						 .env = request->env,
						 .cwd = request->cwd,
						 .source = request->source,
						 .root = request->root,
						 .isolated = request->isolated };
	scoped(launch) launch = { .flags = request->repeated ? LAUNCH_REPEATED : 0 };
	owned_fd activity = -1;

	/* The task of an action must not wait, since a waking is an action too. */
	if ((!request->label || request->isolated) &&
	    sandbox_keep_awake(host, request->record->name, &activity, err) < 0)
		return -1;
	if (!sandbox_is_prepared(host, request->record))
		return sandbox_refuse_absent(host, request->record, err);
	if (launch_describe(host, &command, &launch, err) < 0 ||
	    task_start_launch(host, request, request->isolated ? HOLDER_TURN : HOLDER_STACK,
			      &launch, out, err) < 0)
		return -1;
	(*out)->activity = fd_take(&activity);
	return 0;
}

int tasks_end_abandoned(const struct host *host, const struct record *record, struct error *err)
{
	owned(char) group = holder_group(record, HOLDER_STACK);
	scoped(strings) abandoned = { 0 };
	scoped(strings) of_users = { 0 };

	if (task_groups_list(host, group, OF_ACTION, &abandoned, err) < 0 ||
	    task_groups_list(host, group, OF_USER, &of_users, err) < 0)
		return -1;
	list_each (name, &of_users)
		if (!task_lock_is_claimed(host, record->name, *name))
			strings_add(&abandoned, *name);
	return task_groups_remove(host, group, &abandoned, err);
}

void task_signal(struct task *task, int signal)
{
	if (task->launcher)
		kill(task->launcher, signal);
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

/* NULL unless the stack has been stopped, or its holder has died. */
static const char *how_stopped(const struct task *task)
{
	if (!task_lock_was_closed(task->lock) && holder_pid(task->host, task->stack, task->holder))
		return NULL;
	return has_expired(task) ? "stopped because its stack expired" : "stopped with its stack";
}

static void note_status(struct task *task, int status)
{
	task->launcher = 0;
	fd_close(&task->ended);
	task->end.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	task->end.status = task->end.signal ? 128 + task->end.signal : WEXITSTATUS(status);
	task->stopped = how_stopped(task);
	if (!task->end.timed_out)
		task->due_ms = task->stopped ? clock_monotonic_ms() + GRACE_MS : 0;
}

/* The command has ended on SIGTERM, and other processes of the task are still acting on theirs. */
static bool is_in_grace(const struct task *task)
{
	return task->due_ms && clock_left_ms(task->due_ms) > 0 &&
	       task_group_count(&task->group) > 0;
}

static int conclude(struct task *task, struct error *err)
{
	struct task_end *end = &task->end;

	/* A command that was stopped has not succeeded, even if it exited with 0. */
	if (task->stopped && (end->status == 0 || !task->is_users))
		return error_set(err, FAULT_TRANSIENT, "the command was %s", task->stopped);
	if (task->stopped)
		task->cause = text_format("it was %s", task->stopped);
	else if (end->timed_out)
		task->cause = text_format("it ran out of time after %lld s",
					  (long long)task->timeout_s);
	else if (end->status != 0)
		task->cause = cause_in_group(&task->caps);
	end->cause = task->cause;
	end->left_running = task_group_count(&task->group);
	end->ended = true;
	return 0;
}

static void enforce_timeout(struct task *task)
{
	if (!task->due_ms || clock_left_ms(task->due_ms) > 0)
		return;
	/* The launcher would pass SIGTERM on, and the command would get it twice. */
	if (task->end.timed_out)
		task_group_signal(&task->group, SIGKILL, 0);
	else
		task_group_signal(&task->group, SIGTERM, task->launcher);
	task->end.timed_out = true;
	task->due_ms = clock_monotonic_ms() + GRACE_MS;
}

void task_time_out(struct task *task)
{
	if (task->launcher && !task->end.timed_out)
		task->due_ms = clock_monotonic_ms();
}

const char *task_directory(const struct task *task)
{
	return task->group.made.items[0];
}

int task_descriptor(const struct task *task)
{
	return task->ended;
}

int task_wait_ms(const struct task *task)
{
	if (!task->launcher)
		return GRACE_PAUSE_MS;
	return task->due_ms ? clock_left_ms(task->due_ms) : -1;
}

int task_poll(struct task *task, struct task_end *end, struct error *err)
{
	int status = 0;
	pid_t reaped = task->launcher ? waitpid(task->launcher, &status, WNOHANG) : 0;

	if (reaped < 0)
		return error_errno(err, "cannot wait for the command");
	if (reaped > 0)
		note_status(task, status);
	if (task->launcher)
		enforce_timeout(task);
	else if (!task->end.ended && !is_in_grace(task) && conclude(task, err) < 0)
		return -1;
	*end = task->end;
	return 0;
}

json_t *task_end_to_json(const struct task_end *end)
{
	return json_pack("{si sb so sI}", "exit_status", end->status, "timed_out", end->timed_out,
			 "cause", json_text(end->cause), "left_running",
			 (json_int_t)end->left_running);
}

int task_wait(struct task *task, struct task_end *end, struct error *err)
{
	while (task_poll(task, end, err) == 0) {
		if (end->ended)
			return 0;
		poll(&(struct pollfd){ task->ended, POLLIN }, 1, task_wait_ms(task));
	}
	return -1;
}

void task_free(struct task *task)
{
	if (!task)
		return;
	cap_watch_release(&task->caps);
	task_signal(task, SIGKILL);
	task_group_release(&task->group);
	if (task->launcher)
		TEMP_FAILURE_RETRY(waitpid(task->launcher, NULL, 0));
	fd_close(&task->ended);
	fd_close(&task->lock);
	activity_end(&task->activity);
	free(task->cause);
	free(task->stack);
	free(task);
}
