#include "cli/mcp/rpc.h"

#include <string.h>

#include "api/messages.h"
#include "base/text.h"

json_t *rpc_result(const json_t *id, json_t *result)
{
	return json_pack("{ss sO so}", "jsonrpc", "2.0", "id", id, "result", result);
}

json_t *rpc_error(const json_t *id, enum rpc_error code, const char *text)
{
	return json_pack("{ss sO? s{si so}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
			 "message", json_text(text));
}

static const json_t *valid_id(const json_t *message)
{
	const json_t *id = json_object_get(message, "id");

	return json_is_string(id) || json_is_integer(id) ? id : NULL;
}

/*
 * JSON allows \u0000 and half a surrogate pair, which the parser refuses. The sender would wait for
 * ever for an answer with its id, so the id is read from a copy without those escapes.
 */
static json_t *refuse_text(const char *text, size_t size, const char *why)
{
	owned(char) unescaped = text_slice(text, size);
	scoped(error) ignored = { 0 };
	owned(json) message = NULL;

	for (char *at = unescaped; (at = strchr(at, '\\')) && at[1]; at += 2)
		if (at[1] == 'u')
			at[0] = ' ';
	api_parse_json(unescaped, strlen(unescaped), &message, &ignored);
	return rpc_error(valid_id(message), RPC_PARSE_ERROR, why);
}

json_t *rpc_parse(const char *text, size_t size, json_t **message)
{
	scoped(error) err = { 0 };
	owned(json) parsed = NULL;

	if (api_parse_json(text, size, &parsed, &err) < 0)
		return refuse_text(text, size, err.text);
	if (!json_get_text(parsed, "method") || json_object_get(parsed, "id") != valid_id(parsed) ||
	    !text_equal(json_get_text(parsed, "jsonrpc"), "2.0"))
		return rpc_error(valid_id(parsed), RPC_INVALID_REQUEST,
				 "this is no JSON-RPC request");
	*message = take(parsed);
	return NULL;
}

void rpc_finish(const struct rpc_reply *reply, json_t *response)
{
	reply->finish(reply->context, response);
	json_decref(response);
}
