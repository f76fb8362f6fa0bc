#include "node/inspect/file_access.h"

#include <fcntl.h>

#include "base/fileops.h"
#include "base/process.h"
#include "node/inspect/file_answer.h"
#include "node/inspect/lifeline.h"
#include "node/services/capture.h"
#include "node/storage/storage.h"

/* The stack gets the descriptor, so nothing about the file may be changeable. */
static int open_input(const struct file_request *request, struct error *err)
{
	scoped(buffer) bytes = { 0 };

	file_request_input(request, &bytes);

	owned_fd input = process_input(bytes.data, bytes.size);

	if (input < 0 ||
	    fcntl(input, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
		return error_errno(err, "cannot prepare the input");
	return fd_take(&input);
}

static int run(const json_t *arguments, const struct file_request *request, struct capture *capture,
	       struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	owned_fd input = open_input(request, err);
	scoped(strings) argv = { 0 };
	owned(record) record = NULL;
	owned(host) host = NULL;

	if (input < 0 || record_from_json(json_object_get(arguments, "record"), &record, err) < 0 ||
	    host_find(data_dir, &host, err) < 0)
		return -1;

	const struct service *service = request->service ? stack_service(record->release->spec,
									 request->service) :
							   NULL;
	owned(char) source = storage_source_path(data_dir, record, service);
	/* An absolute path has to work even if the working directory is gone. */
	const struct task_request task = { record,
					   service,
					   .argv = &argv,
					   .cwd = *request->path == '/' ? "/" : NULL,
					   .source = source,
					   .root = request->root,
					   .timeout_s = json_get_number(arguments, "timeout_s") };

	file_request_argv(request, &argv);
	return capture_run(host, &task, input, FILEOPS_ANSWER_MAX, capture, err);
}

int file_access_handle(const json_t *arguments, json_t **result, struct error *err)
{
	owned_fd lifeline = lifeline_fork(err);
	scoped(capture) capture = { .stop_fd = lifeline };
	scoped(file_request) request = { 0 };

	if (lifeline < 0 ||
	    file_request_from_json((enum file_operation)json_get_number(arguments,
									"file_operation"),
				   json_object_get(arguments, "request"), &request, err) < 0 ||
	    run(arguments, &request, &capture, err) < 0)
		return -1;
	if (capture.end.status != 0)
		return fileops_failure(capture.end.status, buffer_text(&capture.errors),
				       capture.end.cause, err);
	return file_answer_read(&request, &capture.output, result, err);
}
