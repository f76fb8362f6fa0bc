#include "cli/mcp/http_exchange.h"

#include <string.h>
#include <sys/socket.h>

#include "api/messages.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/mcp/http_rules.h"
#include "cli/mcp/methods.h"
#include "cli/mcp/revision.h"

/* Escaping can make six bytes of each of the 32 KiB of headers. */
enum { REQUEST_MAX = BODY_MAX + (256 << 10) };

enum http_status {
	STATUS_OK = 200,
	STATUS_ACCEPTED = 202,
	STATUS_BAD_REQUEST = 400,
	STATUS_FORBIDDEN = 403,
	STATUS_NOT_FOUND = 404,
};

enum stage {
	STAGE_READING,
	STAGE_WAITING,	 /* nothing of the response has been written */
	STAGE_STREAMING, /* it has begun as events */
	STAGE_FINISHED,	 /* all of it is in `unsent`, or has been sent */
};

struct http_exchange {
	struct http_exchanges *exchanges;
	int socket;
	sd_event_source *source;
	enum stage stage;
	struct buffer received, unsent;
	json_t *message; /* or NULL */
	char *session;
	bool accepts_events;
};

static void http_exchange_free(struct http_exchange *exchange)
{
	if (exchange->stage == STAGE_WAITING || exchange->stage == STAGE_STREAMING)
		calls_cancel(exchange->exchanges->calls, exchange->session,
			     json_object_get(exchange->message, "id"));
	exchange->exchanges->count--;
	sd_event_source_disable_unref(exchange->source);
	fd_close(&exchange->socket);
	buffer_release(&exchange->received);
	buffer_release(&exchange->unsent);
	json_decref(exchange->message);
	free(exchange->session);
	free(exchange);
}

static void add_json(struct http_exchange *exchange, const char *before, const json_t *value,
		     const char *after)
{
	owned(char) text = json_dumps(value, JSON_COMPACT);

	buffer_printf(&exchange->unsent, "%s%s%s", before, text, after);
}

/* `type` is NULL if no body follows. */
static void add_head(struct http_exchange *exchange, enum http_status status, const char *type)
{
	bool begins_session = status == STATUS_OK &&
			      text_equal(json_get_text(exchange->message, "method"), "initialize");
	/* Without X-Accel-Buffering, nginx would hold the events back. */
	owned(json) head = json_pack("{si s{ss* ss* ss}}", "status", status, "headers",
				     "Content-Type", type, "Mcp-Session-Id",
				     begins_session ? exchange->session : NULL, "X-Accel-Buffering",
				     "no");

	add_json(exchange, "", head, "\n");
}

static void enter(struct http_exchange *exchange, enum stage stage)
{
	bool writes = exchange->unsent.size > 0 || stage == STAGE_FINISHED;

	exchange->stage = stage;
	/* A hang-up is reported whatever the events are. */
	sd_event_source_set_io_events(exchange->source, writes ? EPOLLOUT : 0);
}

/* Takes the body, which may be NULL. */
static void respond(struct http_exchange *exchange, enum http_status status, json_t *body)
{
	add_head(exchange, status, body ? "application/json" : NULL);
	if (body)
		add_json(exchange, "", body, "\n");
	json_decref(body);
	enter(exchange, STAGE_FINISHED);
}

static void on_progress(void *context, const json_t *notification)
{
	struct http_exchange *exchange = context;

	if (!exchange->accepts_events || exchange->unsent.size > 0)
		return;
	if (exchange->stage == STAGE_WAITING)
		add_head(exchange, STATUS_OK, "text/event-stream");
	/* Even a comment keeps a proxy from closing the connection as idle. */
	if (notification)
		add_json(exchange, "data: ", notification, "\n\n");
	else
		buffer_add_text(&exchange->unsent, ": under way\n\n");
	enter(exchange, STAGE_STREAMING);
}

static enum http_status status_of(const json_t *request, const json_t *response)
{
	int64_t code = json_get_number(json_object_get(response, "error"), "code");

	if (!response)
		return STATUS_ACCEPTED;
	if (code == RPC_METHOD_NOT_FOUND && revision_named_in(request))
		return STATUS_NOT_FOUND;
	return code == RPC_INVALID_REQUEST ? STATUS_BAD_REQUEST : STATUS_OK;
}

static void on_finish(void *context, const json_t *response)
{
	struct http_exchange *exchange = context;

	if (exchange->stage == STAGE_WAITING) {
		respond(exchange, status_of(exchange->message, response),
			json_incref((json_t *)response));
		return;
	}
	if (response)
		add_json(exchange, "data: ", response, "\n\n");
	enter(exchange, STAGE_FINISHED);
}

/* Gives the error to answer with, or NULL. */
static json_t *read_message(struct http_exchange *exchange, const json_t *headers, const char *body)
{
	size_t size = exchange->received.size - (size_t)(body - exchange->received.data);
	json_t *refusal = rpc_parse(body, size, &exchange->message);

	if (!refusal)
		refusal = http_check_headers(headers, exchange->message);
	return refusal ? refusal : revision_check(exchange->message);
}

/*
 * A session only tells apart the ids of clients that share a key, so that one cannot cancel a
 * request of another by mistake. Nothing is stored for it, and so it never expires.
 */
static void handle(struct http_exchange *exchange, const char *token, const json_t *headers)
{
	const char *session = json_get_text(headers, "mcp-session-id");

	exchange->session = session ? text_copy(session) : random_hex(16);
	exchange->accepts_events = http_accepts_events(headers);
	enter(exchange, STAGE_WAITING);
	methods_handle(exchange->exchanges->calls,
		       &(struct mcp_request){ exchange->message,
					      exchange->session,
					      token,
					      http_answer_within_s(headers),
					      { on_progress, on_finish, exchange } });
}

/* Fails if paddock-api has gone before it had written the request. */
static int take_request(struct http_exchange *exchange)
{
	char *rest = exchange->received.data;
	const char *token = strsep(&rest, "\n"), *head = strsep(&rest, "\n");
	scoped(error) ignored = { 0 };
	owned(json) headers = NULL;
	json_t *refusal = NULL;

	if (!rest || json_parse(head, strlen(head), &headers, &ignored) < 0)
		return -1;
	if (!http_origin_is_allowed(headers))
		respond(exchange, STATUS_FORBIDDEN,
			rpc_error(NULL, RPC_INVALID_REQUEST,
				  "the header Origin names another site than this host"));
	else if ((refusal = read_message(exchange, headers, rest)))
		respond(exchange, STATUS_BAD_REQUEST, refusal);
	else
		handle(exchange, token, headers);
	buffer_release(&exchange->received);
	return 0;
}

/* These two return whether the exchange goes on. */

static bool receive_some(struct http_exchange *exchange)
{
	char chunk[65536];
	ssize_t got = recv(exchange->socket, chunk, sizeof(chunk), MSG_DONTWAIT);

	if (got < 0)
		return errno == EAGAIN;
	if (got == 0)
		return take_request(exchange) == 0;
	buffer_add(&exchange->received, chunk, (size_t)got);
	return exchange->received.size <= REQUEST_MAX;
}

static bool send_some(struct http_exchange *exchange)
{
	struct buffer *unsent = &exchange->unsent;
	ssize_t sent = send(exchange->socket, unsent->data, unsent->size,
			    MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent < 0)
		return errno == EAGAIN;
	buffer_consume(unsent, (size_t)sent);
	enter(exchange, exchange->stage);
	return unsent->size > 0 || exchange->stage != STAGE_FINISHED;
}

static int on_socket(sd_event_source *source UNUSED, int fd UNUSED, uint32_t events, void *context)
{
	struct http_exchange *exchange = context;

	if (events & (EPOLLHUP | EPOLLERR) ||
	    !(exchange->stage == STAGE_READING ? receive_some(exchange) : send_some(exchange)))
		http_exchange_free(exchange);
	return 0;
}

void http_exchange_start(struct http_exchanges *exchanges, int socket)
{
	struct http_exchange *exchange = xalloc(sizeof(*exchange));

	*exchange = (struct http_exchange){ exchanges, socket };
	exchanges->count++;
	if (sd_event_add_io(exchanges->loop, &exchange->source, socket, EPOLLIN, on_socket,
			    exchange) < 0)
		http_exchange_free(exchange);
}
