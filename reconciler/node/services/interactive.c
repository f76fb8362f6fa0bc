#include "node/services/interactive.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "net/command_packets.h"
#include "node/services/streamed.h"

struct supervisor {
	const char *data_dir;
	const struct task_request *request;
	struct streamed_options options;
	interactive_reporter *report;
	void *context;
};

static json_t *outcome_of_failure(const struct error *err)
{
	return json_pack("{so so}", "error", json_text(err->text), "hint", json_text(err->hint));
}

static json_t *run_task(const struct supervisor *supervisor)
{
	scoped(error) err = { 0 };
	owned(host) host = NULL;
	json_t *outcome = NULL;

	if (host_find(supervisor->data_dir, &host, &err) < 0 ||
	    streamed_run(host, supervisor->request, &supervisor->options, &outcome, &err) < 0)
		return outcome_of_failure(&err);
	return outcome;
}

/* Gives up the caller's session and streams, and blocks the signals that are meant for it. */
static void leave_caller(void)
{
	owned_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		dup2(null, stream);
}

static void supervise(const struct supervisor *supervisor)
{
	owned(json) outcome = run_task(supervisor);
	scoped(error) err = { 0 };

	if (supervisor->report(outcome, supervisor->context, &err) < 0)
		json_object_set_new(outcome, "warning", json_text(err.text));
	json_object_del(outcome, "transcript");

	owned(char) text = json_canonical(outcome);

	packet_send_exit(supervisor->options.link, text);
}

static int fork_supervisor(struct supervisor *supervisor, struct error *err)
{
	int ends[2];

	if (packet_socket_pair(ends) < 0)
		return error_errno(err, "cannot create a socket");

	owned_fd link = ends[0];
	owned_fd supervisors_link = ends[1];
	pid_t pid = fork();

	if (pid != 0)
		return pid < 0 ? error_errno(err, "cannot fork") : fd_take(&link);
	fd_close(&link);
	leave_caller();
	supervisor->options.link = supervisors_link;
	supervise(supervisor);
	_exit(EXIT_SUCCESS);
}

int interactive_start(const char *data_dir, const struct task_request *request,
		      const struct terminal *terminal, interactive_reporter *report, void *context,
		      struct error *err)
{
	struct supervisor supervisor = {
		data_dir, request, { *terminal, .stop_fd = -1 }, report, context
	};
	int link = fork_supervisor(&supervisor, err);

	if (link < 0) {
		owned(json) outcome = outcome_of_failure(err);
		scoped(error) ignored = { 0 };

		report(outcome, context, &ignored);
	}
	return link;
}
