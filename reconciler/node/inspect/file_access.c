#include "node/inspect/file_access.h"

#include "base/fileops.h"
#include "base/json_bytes.h"
#include "node/inspect/api_exec.h"
#include "node/inspect/file_answer.h"
#include "node/inspect/lifeline.h"
#include "node/services/capture.h"
#include "node/storage/storage.h"

static int open_input(const struct file_request *request, struct error *err)
{
	scoped(buffer) bytes = { 0 };

	file_request_input(request, &bytes);

	int input = capture_seal_input(&bytes);

	return input < 0 ? error_errno(err, "cannot prepare the input") : input;
}

static int collect(const struct host *host, const struct task_request *task,
		   const struct file_request *request, int lifeline, json_t **result,
		   struct error *err)
{
	owned_fd input = open_input(request, err);
	scoped(capture) capture = { .stop_fd = lifeline };

	if (input < 0 || capture_run(host, task, input, FILEOPS_ANSWER_MAX, &capture, err) < 0)
		return -1;
	if (capture.end.status != 0)
		return file_answer_failure(capture.end.status, buffer_text(&capture.errors),
					   capture.end.cause, err);
	return file_answer_read(request, &capture.output, result, err);
}

/* The transcript gets the totals and the warnings, and none of the archive. */
static int stream(const struct host *host, const struct task_request *task, int lifeline,
		  json_t **result, struct error *err)
{
	owned(json) outcome = NULL;
	scoped(buffer) errors = { 0 };

	if (api_exec_stream(host, task, (struct streamed_options){ .stop_fd = lifeline }, &outcome,
			    err) < 0)
		return -1;

	json_t *printed = json_object_get(json_object_get(outcome, "transcript"), "stderr");
	const int status = (int)json_get_number(outcome, "exit_status");

	if (json_get_bytes(printed, "head", &errors, err) < 0)
		return -1;
	if (status != 0)
		return file_answer_failure(status, buffer_text(&errors),
					   json_get_text(outcome, "cause"), err);

	json_t *transcript = file_answer_totals(buffer_text(&errors));

	json_object_set(transcript, "stderr", printed);
	json_object_set_new(outcome, "transcript", transcript);
	*result = take(outcome);
	return 0;
}

int file_access_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	const enum file_operation operation = json_get_number(arguments, "file_operation");
	owned_fd lifeline = lifeline_fork(err);
	scoped(file_request) request = { 0 };
	scoped(strings) argv = { 0 };
	owned(record) record = NULL;
	owned(host) host = NULL;

	if (lifeline < 0 ||
	    file_request_from_json(operation, json_object_get(arguments, "request"), &request,
				   err) < 0 ||
	    record_from_json(json_object_get(arguments, "record"), &record, err) < 0 ||
	    host_find(data_dir, &host, err) < 0)
		return -1;

	const struct service *service = request.service ? stack_service(record->release->spec,
									request.service) :
							  NULL;
	owned(char) source = storage_source_path(data_dir, record, service);
	/* An absolute path has to work even if the working directory is gone. */
	const struct task_request task = { record,
					   service,
					   .argv = &argv,
					   .cwd = *request.path == '/' ? "/" : NULL,
					   .source = source,
					   .root = request.root,
					   .timeout_s = json_get_number(arguments, "timeout_s") };

	file_request_argv(&request, &argv);
	if (file_operation_streams(operation))
		return stream(host, &task, lifeline, result, err);
	return collect(host, &task, &request, lifeline, result, err);
}
