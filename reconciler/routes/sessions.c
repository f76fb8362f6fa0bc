/* Recording the commands that root runs in a stack. */
#include "base/text.h"
#include "routes/handlers.h"
#include "scheduler/execs.h"

int post_session(const struct request *request, struct error *err)
{
	struct session_request session = {
		.stack = request->parameter,
		.service = json_get_text(request->body, "service"),
		.actor = request->actor,
		.pid = request->pid,
	};
	json_t *begun = NULL;

	if (request_need_text(request, "program", &session.program, err) < 0 ||
	    request_need_text(request, "arguments", &session.arguments, err) < 0 ||
	    session_begin(request->daemon->sessions, &session, &begun, err) < 0)
		return -1;
	reply_result(&request->reply, begun);
	return 0;
}

int post_session_end(const struct request *request, struct error *err)
{
	uint64_t operation = 0;

	if (!text_to_number(request->parameter, INT64_MAX, &operation))
		return error_set(err, FAULT_USAGE, "an operation is named by its number");
	if (session_end(request->daemon->sessions, operation,
			(int)json_get_number(request->body, "exit_status"),
			json_get_text(request->body, "error"), err) < 0)
		return -1;
	reply_result(&request->reply, json_object());
	return 0;
}
