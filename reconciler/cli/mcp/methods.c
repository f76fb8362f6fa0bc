#include "cli/mcp/methods.h"

#include "base/text.h"
#include "cli/mcp/catalog.h"
#include "cli/mcp/revision.h"

/* Answers any request but tools/call. */
static json_t *answer_at_once(const json_t *request)
{
	const char *method = json_get_text(request, "method");
	bool is_stateless = revision_named_in(request) != NULL;

	if (text_equal(method, "tools/list"))
		return revision_respond(request, catalog_describe());
	if (is_stateless && text_equal(method, "server/discover"))
		return revision_respond(request, revision_discover());
	if (!is_stateless && text_equal(method, "initialize"))
		return revision_respond(request,
					revision_initialize(json_object_get(request, "params")));
	if (!is_stateless && text_equal(method, "ping"))
		return revision_respond(request, json_object());
	return rpc_error(json_object_get(request, "id"), RPC_METHOD_NOT_FOUND,
			 "there is no such method");
}

/* What is wrong with the arguments is a result, not an error, so that the model gets to read it. */
static void call_tool(struct calls *calls, const struct mcp_request *request)
{
	const json_t *id = json_object_get(request->message, "id");
	const json_t *params = json_object_get(request->message, "params");
	const json_t *given = json_object_get(params, "arguments");
	const struct tool *tool = catalog_find(json_get_text(params, "name"));
	const struct rpc_reply *reply = &request->reply;
	owned(json) arguments = json_object();
	scoped(error) err = { 0 };

	if (calls_have_request(calls, request->session, id))
		rpc_finish(reply,
			   rpc_error(id, RPC_INVALID_REQUEST, "a call with this id is under way"));
	else if (!tool)
		rpc_finish(reply, rpc_error(id, RPC_INVALID_PARAMS, "there is no such tool"));
	else if (given && !json_is_object(given))
		rpc_finish(reply,
			   rpc_error(id, RPC_INVALID_PARAMS, "the arguments are not an object"));
	else if (tool_check_arguments(tool, given, arguments, &err) < 0 ||
		 calls_begin(calls, request, tool, arguments, &err) < 0)
		rpc_finish(reply, revision_respond(request->message, tool_error_result(&err)));
}

static void take_notification(struct calls *calls, const struct mcp_request *notification)
{
	const json_t *params = json_object_get(notification->message, "params");

	if (text_equal(json_get_text(notification->message, "method"), "notifications/cancelled"))
		calls_cancel(calls, notification->session, json_object_get(params, "requestId"));
	rpc_finish(&notification->reply, NULL);
}

void methods_handle(struct calls *calls, const struct mcp_request *request)
{
	const json_t *message = request->message;
	owned(json) refusal = revision_check(message);

	if (!json_object_get(message, "id"))
		take_notification(calls, request);
	else if (refusal)
		rpc_finish(&request->reply, take(refusal));
	else if (text_equal(json_get_text(message, "method"), "tools/call"))
		call_tool(calls, request);
	else
		rpc_finish(&request->reply, answer_at_once(message));
}
