#include "helpers/gateway/server.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "helpers/gateway/fields.h"
#include "helpers/gateway/relay.h"

enum { IDLE_TIMEOUT_S = 120, CONNECTION_MEMORY = 128 << 10, BLOCK_SIZE = 64 << 10 };

struct request {
	char *target; /* as the client wrote it; the handler is only given it decoded */
	bool has_begun;
	struct relay relay;
};

static void *on_target(void *context UNUSED, const char *target, struct MHD_Connection *connection)
{
	struct request *request = xalloc(sizeof(*request));
	int client =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

	request->target = text_copy(target ? target : "");
	request->relay = (struct relay){ .client = client, .route_file = -1 };
	return request;
}

static void on_completed(void *context UNUSED, struct MHD_Connection *connection, void **slot,
			 enum MHD_RequestTerminationCode why UNUSED)
{
	struct request *request = take(*slot);

	if (!request)
		return;
	relay_release(&request->relay);
	free(request->target);
	free(request);
	MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
				  (unsigned)IDLE_TIMEOUT_S);
}

static enum MHD_Result add_field(void *head, enum MHD_ValueKind kind UNUSED, const char *name,
				 const char *value)
{
	buffer_printf(head, "%s: %s\r\n", name, value ? value : "");
	return MHD_YES;
}

/* libmicrohttpd accepts fields that servers read differently, so the relay parses them anew. */
static void begin(struct request *request, struct MHD_Connection *connection, const char *method)
{
	scoped(buffer) head = { 0 };

	request->has_begun = true;
	buffer_printf(&head, "%s\r\n", method);
	MHD_get_connection_values(connection, MHD_HEADER_KIND, add_field, &head);
	buffer_add_text(&head, "\r\n");
	/* A model may think for many minutes before it answers. */
	MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
	relay_begin(&request->relay, method, request->target, &head);
}

/* Takes the response. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
			       struct MHD_Response *response)
{
	enum MHD_Result result = MHD_queue_response(connection, status, response);

	MHD_destroy_response(response);
	return result;
}

/* The body has the shape that the clients of most model APIs show to their user. */
static enum MHD_Result respond_with_refusal(struct MHD_Connection *connection,
					    const struct relay *relay)
{
	owned(json) json = json_pack("{s{ss so}}", "error", "type", "paddock_gateway", "message",
				     json_text(relay->failure.text));
	owned(char) body = json_pretty(json);
	struct MHD_Response *response = MHD_create_response_from_buffer(strlen(body), body,
									MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "Content-Type", "application/json");
	return respond(connection, relay->refusal, response);
}

/* After a failure the connection is cut, so that the client can tell that the body is not whole. */
static ssize_t on_body_wanted(void *relay, uint64_t offset UNUSED, char *into, size_t room)
{
	ssize_t size = relay_receive(relay, into, room);

	if (size < 0)
		return MHD_CONTENT_READER_END_WITH_ERROR;
	return size > 0 ? size : MHD_CONTENT_READER_END_OF_STREAM;
}

static enum MHD_Result respond_with_reply(struct MHD_Connection *connection, const char *method,
					  struct relay *relay)
{
	const struct upstream_reply *reply = upstream_reply(relay->upstream);
	uint64_t length = reply->body_length < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)reply->body_length;
	struct MHD_Response *response =
		MHD_create_response_from_callback(length, BLOCK_SIZE, on_body_wanted, relay, NULL);
	bool has_body = !text_equal(method, "HEAD") && reply->status != MHD_HTTP_NOT_MODIFIED;

	if (!response)
		return MHD_NO;
	/*
	 * libmicrohttpd 0.9.75 sends a last chunk even where no body may follow, and the client
	 * would take that for the start of its next reply. With this flag it closes the connection
	 * instead.
	 */
	if (!has_body && length == MHD_SIZE_UNKNOWN)
		MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
	list_each (field, &reply->head.fields)
		if (fields_is_end_to_end(&reply->head, field->name))
			MHD_add_response_header(response, field->name, field->value);
	return respond(connection, reply->status, response);
}

/*
 * This is called for the head, for each piece of the body, and once more. It can respond only in
 * the first and the last call. A refusal waits for the last, since a client that is still sending
 * when its connection closes may never read the reason.
 */
static enum MHD_Result on_request(void *context UNUSED, struct MHD_Connection *connection,
				  const char *path UNUSED, const char *method,
				  const char *version UNUSED, const char *piece, size_t *size,
				  void **slot)
{
	struct request *request = *slot;

	if (!request->has_begun) {
		begin(request, connection, method);
		return MHD_YES;
	}
	if (*size > 0) {
		relay_send(&request->relay, piece, *size);
		*size = 0;
		return MHD_YES;
	}
	if (relay_await_reply(&request->relay) < 0)
		return respond_with_refusal(connection, &request->relay);
	return respond_with_reply(connection, method, &request->relay);
}

struct MHD_Daemon *server_start(void)
{
	return MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
					MHD_USE_NO_LISTEN_SOCKET | MHD_USE_ITC,
				0, NULL, NULL, on_request, NULL, MHD_OPTION_URI_LOG_CALLBACK,
				on_target, NULL, MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
				MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S,
				MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
				MHD_OPTION_END);
}
