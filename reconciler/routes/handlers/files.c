/* The routes that read and write a stack's files. */
#include "base/digest.h"
#include "base/text.h"
#include "model/file_request.h"
#include "routes/call_workers.h"
#include "routes/handlers.h"
#include "scheduler/execs.h"

enum { TIMEOUT_S = 60 };

/* Records the start, and gives what execs_begin() does. */
static int begin(const struct call *call, const struct file_request *request, json_t **begun,
		 struct error *err)
{
	owned(json) entry = file_request_transcript(request);
	scoped(strings) argv = { 0 };

	file_request_argv(request, &argv);

	owned(char) digest = digest_arguments(&argv);
	const struct exec_start start = { .stack = call->parameter,
					  .service = request->service,
					  .root = request->root,
					  .program = file_operation_name(request->operation),
					  .arguments = digest,
					  .actor = call->actor,
					  .transcript = entry };

	if (call_workers_check_room(call->parts->call_workers, call->actor, err) < 0)
		return -1;
	return execs_begin(call->parts->execs, &start, begun, err);
}

static int operate(const struct call *call, enum file_operation operation, struct error *err)
{
	const int64_t timeout_s = file_operation_streams(operation) ? 0 : TIMEOUT_S;
	scoped(file_request) request = { 0 };
	owned(json) arguments = NULL;

	if (file_request_from_json(operation, call->body, &request, err) < 0 ||
	    begin(call, &request, &arguments, err) < 0)
		return -1;
	json_object_set_new(arguments, "file_operation", json_integer(operation));
	json_object_set(arguments, "request", (json_t *)call->body);
	json_object_set_new(arguments, "timeout_s", json_integer(timeout_s));

	const struct call_work work = { .kind = "files",
					.arguments = arguments,
					.timeout_s = timeout_s,
					.actor = call->actor,
					.exec = (uint64_t)json_get_number(arguments, "operation"),
					.reply = call->reply,
					.open_stream = call->open_stream };

	call_workers_start(call->parts->call_workers, &work);
	return 0;
}

int post_files_read(const struct call *call, struct error *err)
{
	return operate(call, FILE_READ, err);
}

int post_files_write(const struct call *call, struct error *err)
{
	return operate(call, FILE_WRITE, err);
}

int post_files_edit(const struct call *call, struct error *err)
{
	return operate(call, FILE_EDIT, err);
}

int post_files_list(const struct call *call, struct error *err)
{
	return operate(call, FILE_LIST, err);
}

int post_files_search(const struct call *call, struct error *err)
{
	return operate(call, FILE_SEARCH, err);
}

int post_files_archive(const struct call *call, struct error *err)
{
	const char *direction = json_get_text(call->body, "direction");

	if (!text_equal(direction, "in") && !text_equal(direction, "out"))
		return error_set(err, FAULT_USAGE,
				 "the request needs 'direction', as 'in' or 'out'");
	if (!call->open_stream) {
		error_set(err, FAULT_USAGE, "an archive needs an upgrade of the connection");
		return error_hint(err, "send 'Upgrade: paddock-stream'; a proxy must pass it on");
	}
	return operate(call, text_equal(direction, "in") ? FILE_COPY_IN : FILE_COPY_OUT, err);
}
