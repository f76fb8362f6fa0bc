/* The messages of JSON-RPC 2.0, which the Model Context Protocol is made of. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

enum rpc_error {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_METHOD_NOT_FOUND = -32601,
	RPC_INVALID_PARAMS = -32602,
	/* These two are the Model Context Protocol's own. */
	RPC_HEADER_MISMATCH = -32020,
	RPC_UNSUPPORTED_REVISION = -32022,
};

/* Takes the result. */
json_t *rpc_result(const json_t *id, json_t *result);
/* `id` is NULL if the request has none that can be read. */
json_t *rpc_error(const json_t *id, enum rpc_error code, const char *text);

/*
 * Reads one request or notification. Returns NULL if there is one, and otherwise the error to
 * answer with.
 */
json_t *rpc_parse(const char *text, size_t size, json_t **message);

/* Where the answer to one message goes. Neither function takes its message. */
struct rpc_reply {
	/* The request is still under way. The notification is NULL if the client wants none. */
	void (*progress)(void *context, const json_t *notification);
	/* Called once, and last. The response is NULL for a notification or a cancelled request. */
	void (*finish)(void *context, const json_t *response);
	void *context;
};

/* Takes the response, which may be NULL. */
void rpc_finish(const struct rpc_reply *reply, json_t *response);
