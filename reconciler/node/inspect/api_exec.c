#include "node/inspect/api_exec.h"

#include "base/file.h"
#include "base/json_bytes.h"
#include "model/exec_limits.h"
#include "net/command_packets.h"
#include "node/inspect/lifeline.h"
#include "node/services/capture.h"
#include "node/services/streamed.h"
#include "node/services/user_task.h"
#include "worker/serve.h"

static int open_input(const json_t *command, struct error *err)
{
	scoped(buffer) bytes = { 0 };

	if (json_get_bytes(command, "stdin", &bytes, err) < 0)
		return -1;

	int input = capture_seal_input(&bytes);

	return input < 0 ? error_errno(err, "cannot prepare the command's input") : input;
}

int api_exec_handle(const json_t *arguments, json_t **result, struct error *err)
{
	owned_fd lifeline = lifeline_fork(err);
	owned_fd input = lifeline < 0 ? -1 : open_input(json_object_get(arguments, "command"), err);
	scoped(capture) capture = { .stop_fd = lifeline };
	scoped(user_task) task = { 0 };
	owned(host) host = NULL;

	if (input < 0 || user_task_from_json(arguments, &task, err) < 0 ||
	    host_find(json_get_text(arguments, "data_dir"), &host, err) < 0 ||
	    capture_run(host, &task.request, input, EXEC_OUTPUT_MAX, &capture, err) < 0)
		return -1;
	*result = task_end_to_json(&capture.end);
	json_object_set_new(*result, "truncated", json_boolean(capture.truncated));
	json_set_bytes(*result, "stdout", &capture.output);
	json_set_bytes(*result, "stderr", &capture.errors);
	json_object_set_new(*result, "transcript",
			    json_pack("{so so so*}", "stdout",
				      head_tail_to_json(&capture.output_ends), "stderr",
				      head_tail_to_json(&capture.errors_ends), "cause",
				      capture.cause ? json_text(capture.cause) : NULL));
	return 0;
}

struct ends {
	int callers, own;
};

static void ends_release(struct ends *link)
{
	fd_close(&link->callers);
	fd_close(&link->own);
}

/* Until this, a failure is an ordinary refusal of the request. */
static int pass_link(void *context, struct error *err)
{
	struct ends *link = context;

	if (worker_pass_descriptor(link->callers, err) < 0 ||
	    worker_pass_descriptor(link->own, err) < 0)
		return -1;
	fd_close(&link->callers);
	worker_report_progress("running");
	return 0;
}

int api_exec_stream(const struct host *host, const struct task_request *request,
		    struct streamed_options options, json_t **result, struct error *err)
{
	int pair[2];

	if (packet_socket_pair(pair) < 0)
		return error_errno(err, "cannot create a socket");

	scoped(ends) link = { pair[0], pair[1] };

	options.link = link.own;
	options.started = pass_link;
	options.context = &link;
	return streamed_run(host, request, &options, result, err);
}

int api_exec_stream_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const json_t *body = json_object_get(arguments, "command");
	owned_fd lifeline = lifeline_fork(err);
	struct streamed_options options = { .stop_fd = lifeline };
	scoped(user_task) task = { 0 };
	owned(host) host = NULL;

	if (lifeline < 0 || user_task_from_json(arguments, &task, err) < 0 ||
	    host_find(json_get_text(arguments, "data_dir"), &host, err) < 0 ||
	    terminal_from_request(body, &options.terminal, err) < 0)
		return -1;
	return api_exec_stream(host, &task.request, options, result, err);
}
