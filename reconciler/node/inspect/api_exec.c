#include "node/inspect/api_exec.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/head_tail.h"
#include "base/json_bytes.h"
#include "base/process.h"
#include "model/exec_command.h"
#include "model/exec_limits.h"
#include "node/inspect/lifeline.h"
#include "node/services/capture.h"
#include "node/storage/storage.h"

/* The stack gets the descriptor, so nothing about the file may be changeable. */
static int open_input(const json_t *command, struct error *err)
{
	scoped(buffer) bytes = { 0 };

	if (json_get_bytes(command, "stdin", &bytes, err) < 0)
		return -1;

	owned_fd input = process_input(bytes.data, bytes.size);

	if (input < 0 ||
	    fcntl(input, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
		return error_errno(err, "cannot prepare the command's input");
	return fd_take(&input);
}

int api_exec_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	const json_t *body = json_object_get(arguments, "command");
	owned_fd lifeline = lifeline_fork(err);
	owned_fd input = lifeline < 0 ? -1 : open_input(body, err);
	scoped(capture) capture = { .stop_fd = lifeline };
	scoped(exec_command) command = { 0 };
	owned(record) record = NULL;
	owned(host) host = NULL;

	if (input < 0 || exec_command_from_json(body, &command, err) < 0 ||
	    record_from_json(json_object_get(arguments, "record"), &record, err) < 0 ||
	    host_find(data_dir, &host, err) < 0)
		return -1;

	const struct service *service = command.service ? stack_service(record->release->spec,
									command.service) :
							  NULL;
	owned(char) source = storage_source_path(data_dir, record, service);
	const struct task_request request = { record,
					      service,
					      .argv = &command.argv,
					      .env = &command.env,
					      .cwd = command.cwd,
					      .source = source,
					      .root = command.root,
					      .timeout_s = json_get_number(arguments,
									   "timeout_s") };

	if (capture_run(host, &request, input, EXEC_OUTPUT_MAX, &capture, err) < 0)
		return -1;
	*result = json_pack("{si sb sb so}", "exit_status", capture.end.status, "timed_out",
			    capture.end.timed_out, "truncated", capture.truncated, "cause",
			    json_text(capture.end.cause));
	json_set_bytes(*result, "stdout", &capture.output);
	json_set_bytes(*result, "stderr", &capture.errors);
	json_object_set_new(*result, "transcript",
			    json_pack("{so so}", "stdout", head_tail_of(&capture.output), "stderr",
				      head_tail_of(&capture.errors)));
	return 0;
}
