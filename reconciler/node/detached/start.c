#include "node/detached/start.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/json_bytes.h"
#include "base/text.h"
#include "node/caps/task_group.h"
#include "node/detached/supervisor.h"
#include "node/sandbox/directory.h"
#include "node/services/user_task.h"
#include "supervision/detached/files.h"

/* All of a stack's supervisors share this group, which systemd removes with the holder's. */
#define GROUP "supervisors"

enum { REPORT_MAX = 1 << 20 };

/* A supervisor has the pipe for requests as its input, and tells of its start on its output. */
enum { CONTROL_FD = STDIN_FILENO, REPORT_FD = STDOUT_FILENO };

static void report(const struct error *err)
{
	owned(json) json = json_pack("{si so so}", "kind", err->kind, "error", json_text(err->text),
				     "hint", json_text(err->hint));
	owned(char) text = json_canonical(json);

	fd_write_all(REPORT_FD, text, strlen(text));
	dup2(STDERR_FILENO, REPORT_FD);
}

static int read_report(int from, struct error *err)
{
	scoped(buffer) text = { 0 };
	owned(json) json = NULL;

	fd_read_all(from, REPORT_MAX, &text);
	if (json_parse(buffer_text(&text), text.size, &json, err) < 0)
		return error_set(err, FAULT_TRANSIENT, "the command's supervisor could not start");
	if (!json_get_text(json, "error"))
		return 0;
	error_set(err, (enum fault)json_get_number(json, "kind"), "%s",
		  json_get_text(json, "error"));
	return json_get_text(json, "hint") ? error_hint(err, "%s", json_get_text(json, "hint")) :
					     -1;
}

/* Lets go of all that ties the new process to the worker, and so to the reconciler. */
static int leave_worker(int control, int report_to)
{
	int null = open("/dev/null", O_RDWR);
	scoped(error) ignored = { 0 };

	if (setsid() < 0 || dup2(control, CONTROL_FD) < 0 || dup2(report_to, REPORT_FD) < 0 ||
	    dup2(null, STDERR_FILENO) < 0 || close_range(STDERR_FILENO + 1, ~0U, 0) < 0)
		return -1;
	prctl(PR_SET_NAME, "paddock-detach");
	/* At the stack's cap on memory, another process is to die. A container may forbid this. */
	file_write_in_place("/proc/self/oom_score_adj", "-1000", &ignored);
	return chdir("/");
}

static int supervise(const char *data_dir, const struct supervised *command)
{
	scoped(error) err = { 0 };
	owned(host) host = NULL;
	owned(supervisor) supervisor = NULL;

	if (host_find(data_dir, &host, &err) == 0)
		supervisor_start(host, command, CONTROL_FD, &supervisor, &err);
	report(supervisor ? &(struct error){ 0 } : &err);
	return supervisor ? supervisor_run(supervisor, &err) : -1;
}

/* Returns as task_group_fork() does, with `err` filled for the caller that gets -1. */
static pid_t fork_below_holder(const struct host *host, const struct record *record, bool *forked,
			       struct error *err)
{
	owned(char) above = holder_group(record, HOLDER_STACK);
	scoped(task_group) group = { 0 };
	pid_t pid = -1;

	if (!holder_pid(host, record->name, HOLDER_STACK))
		return sandbox_refuse_absent(host, record, err);
	if (task_group_make(&group, host, record->name, above, GROUP, err) == 0 &&
	    (pid = task_group_fork(&group, forked)) < 0)
		error_fill(err, FAULT_TRANSIENT, "cannot start the command: %s",
			   errno == EAGAIN ? "the cap on tasks is reached" : strerror(errno));
	/* Releasing the group would otherwise kill every supervisor in it. */
	strings_release(&group.made);
	return pid;
}

static int start(const char *data_dir, const struct supervised *command, struct error *err)
{
	owned(host) host = NULL;
	bool forked = false;
	int ends[2];

	if (host_connect_inside(data_dir, &host, err) < 0)
		return -1;

	owned_fd control = detached_open(command->directory, DETACHED_CONTROL, O_RDWR);

	if (control < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot open the command's pipes");

	owned_fd reports = ends[0];
	owned_fd report_to = ends[1];
	pid_t pid = fork_below_holder(host, command->request.record, &forked, err);

	if (forked)
		_exit(pid < 0 || leave_worker(control, report_to) < 0 ||
		      supervise(data_dir, command) < 0);
	fd_close(&report_to);
	return pid < 0 ? -1 : read_report(reports, err);
}

int detached_start_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	const char *id = json_get_text(arguments, "id");
	const json_t *body = json_object_get(arguments, "command");
	struct terminal terminal = { 0 };
	bool has_input = json_object_get(body, "stdin") || json_object_get(body, "stdin_base64");
	owned(char) directory = detached_directory(data_dir, id);
	scoped(user_task) task = { 0 };
	scoped(buffer) input = { 0 };

	if (user_task_from_json(arguments, &task, err) < 0 ||
	    terminal_from_request(body, &terminal, err) < 0 ||
	    json_get_bytes(body, "stdin", &input, err) < 0)
		return -1;

	const struct supervised supervised = { directory, task.request, terminal,
					       has_input && !terminal.wanted ? &input : NULL };

	if (start(data_dir, &supervised, err) < 0)
		return -1;
	*result = json_pack("{ss}", "id", id);
	return 0;
}
