#include "api/exchange.h"

#include <poll.h>
#include <string.h>

#include "api/front/protocol.h"
#include "api/front/verdict.h"
#include "api/front/visit.h"
#include "api/http_response.h"
#include "api/json_body.h"
#include "api/relay.h"
#include "api/upgrade.h"
#include "api/webhook_body.h"
#include "base/text.h"
#include "worker/privileges.h"

enum stage {
	STAGE_HEAD,   /* the reconciler has not said yet whether it wants the body */
	STAGE_BODY,   /* the body is being read */
	STAGE_ANSWER, /* the reconciler has the whole request */
	STAGE_RELAY,  /* another process gives the response */
	STAGE_STREAM, /* the connection has been upgraded, and has no further response */
};

struct exchange {
	struct exchanges *exchanges;
	const struct connection *connection;
	uint64_t id;
	enum stage stage;
	bool is_get, is_first, suspended, admitted, identified, has_hung_up;
	bool is_check;	    /* of the front; see api/front/protocol.h */
	bool is_relayed;    /* the body is for another process than the reconciler */
	bool was_anonymous; /* the exchange has taken its connection out of the anonymous ones */
	sd_event_source *hangup;

	struct webhook_body *webhook; /* takes the place of `body`; or NULL */
	size_t received, body_max;
	size_t keep; /* how much of the body is held in memory */
	struct buffer body;

	struct http_response response;
	struct upgrade *upgrade; /* in STAGE_STREAM, until the stream ends; or NULL */
	struct relay *relay;	 /* in STAGE_RELAY */
};

static const char *header(const struct exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection->http, MHD_HEADER_KIND, name);
}

/* Takes the fields. */
static void tell(const struct exchange *exchange, enum api_message_kind kind, json_t *fields)
{
	channel_send(exchange->exchanges->channel,
		     (struct api_message){ kind, exchange->id, fields });
}

static void leave_anonymous(struct exchange *exchange)
{
	if (anonymous_remove(&exchange->exchanges->anonymous, exchange->connection->fd))
		exchange->was_anonymous = true;
}

static void rejoin_anonymous(struct exchange *exchange)
{
	if (exchange->was_anonymous)
		anonymous_add(&exchange->exchanges->anonymous, exchange->connection->fd,
			      exchange->connection->uid);
	exchange->was_anonymous = false;
}

void exchanges_note_connection(struct exchanges *exchanges, struct connection *connection)
{
	connection->only_checks = connection->uid == USER_FRONT;
	if (exchanges->entrance != ENTRANCE_ROOT && !connection->only_checks)
		anonymous_add(&exchanges->anonymous, connection->fd, connection->uid);
}

void exchanges_note_other_request(struct exchanges *exchanges, struct connection *connection)
{
	if (connection->only_checks)
		anonymous_add(&exchanges->anonymous, connection->fd, connection->uid);
	connection->only_checks = false;
}

static bool has_body(const struct exchange *exchange)
{
	const char *length = header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);

	return (length && !text_equal(length, "0")) ||
	       header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

struct exchange *exchange_new(struct exchanges *exchanges, struct connection *connection,
			      const char *method, const char *path)
{
	struct exchange *exchange = xalloc(sizeof(*exchange));

	*exchange = (struct exchange){ exchanges, connection, ++exchanges->last_id,
				       .is_get = text_equal(method, MHD_HTTP_METHOD_GET),
				       .is_first = !connection->has_asked };
	exchange->is_check = exchange->is_get && text_equal(path, FRONT_CHECK_PATH) &&
			     exchanges->entrance != ENTRANCE_CONTROL;

	/* In a check, that header is the visitor's, and says nothing of the caller. */
	const char *authorization = exchange->is_check ?
					    NULL :
					    header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);

	if (!exchange->is_check || has_body(exchange))
		exchanges_note_other_request(exchanges, connection);
	connection->has_asked = true;
	*list_add(exchanges) = exchange;
	tell(exchange, MESSAGE_HEAD,
	     json_pack("{sI so so so sb}", "connection", (json_int_t)connection->id, "method",
		       json_text(method), "path", json_text(path), "authorization",
		       json_text(authorization), "upgrade",
		       text_equal(header(exchange, MHD_HTTP_HEADER_UPGRADE), STREAM_PROTOCOL)));
	return exchange;
}

void exchange_free(struct exchange *exchange)
{
	if (!exchange)
		return;

	struct exchanges *exchanges = exchange->exchanges;
	size_t kept = 0;

	list_each (other, exchanges)
		if (*other != exchange)
			exchanges->items[kept++] = *other;
	exchanges->count = kept;
	tell(exchange, MESSAGE_END, NULL);
	rejoin_anonymous(exchange);
	sd_event_source_disable_unref(exchange->hangup);
	upgrade_free(exchange->upgrade);
	relay_free(exchange->relay);
	webhook_body_free(exchange->webhook);
	buffer_release(&exchange->body);
	http_response_release(&exchange->response);
	free(exchange);
}

/*
 * While a connection's first request waits for the reconciler, it cannot be closed to make room.
 * Later requests get no such protection, or a stranger could keep any number of connections open by
 * sending one request after another.
 */
static enum MHD_Result suspend(struct exchange *exchange)
{
	if (exchange->is_first)
		leave_anonymous(exchange);
	exchange->suspended = true;
	MHD_suspend_connection(exchange->connection->http);
	return MHD_YES;
}

/* The library looks at the connection when it next runs. */
static void resume(struct exchange *exchange)
{
	exchange->suspended = false;
	MHD_resume_connection(exchange->connection->http);
	alarm_set(exchange->exchanges->library_due, 0);
}

static enum MHD_Result respond(struct exchange *exchange)
{
	return http_response_send(&exchange->response, exchange->connection->http);
}

static enum MHD_Result refuse_size(struct exchange *exchange)
{
	owned(char) text = text_format("the request is larger than %zu bytes", exchange->body_max);

	http_response_set_refusal(&exchange->response, MHD_HTTP_CONTENT_TOO_LARGE, text);
	return respond(exchange);
}

/*
 * Only a body that is announced as too large is refused at once. Any other refusal waits for the
 * end of the body, which is dropped, since a client that is cut off may miss the refusal.
 */
static enum MHD_Result after_head(struct exchange *exchange)
{
	const char *length = header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
	uint64_t announced = 0;

	if (!exchange->admitted && !exchange->response.status &&
	    (has_body(exchange) || !exchange->is_get))
		return suspend(exchange);
	exchange->stage = STAGE_BODY;
	if (!length || text_to_number(length, exchange->body_max, &announced))
		return MHD_YES;
	return exchange->response.status ? respond(exchange) : refuse_size(exchange);
}

enum MHD_Result exchange_add(struct exchange *exchange, const char *piece, size_t size)
{
	exchange->received += size;
	/* The library cannot respond in the middle of a body. */
	if (exchange->received > exchange->body_max)
		return MHD_NO;
	if (exchange->webhook)
		webhook_body_add(exchange->webhook, piece, size);
	buffer_add(&exchange->body, piece, MIN(size, exchange->keep - exchange->body.size));
	return MHD_YES;
}

/* The JSON that the route's handler is to get, for the caller to free. NULL is a failure. */
static char *body_text(const struct exchange *exchange, struct error *err)
{
	struct MHD_Connection *http = exchange->connection->http;
	const struct buffer none = { 0 };

	if (exchange->is_check)
		return visit_format(http);
	return json_body_rewrite(http, exchange->is_get,
				 exchange->is_relayed ? &none : &exchange->body, err);
}

static void send_body(const struct exchange *exchange)
{
	scoped(error) err = { 0 };
	owned(char) text = body_text(exchange, &err);

	if (!text)
		tell(exchange, MESSAGE_BODY, json_pack("{ss}", "problem", err.text));
	else
		channel_send(exchange->exchanges->channel,
			     (struct api_message){ MESSAGE_BODY, exchange->id,
						   .payload = { text, strlen(text) } });
}

/* The library closes the connection when it next looks at it. */
static void end_stream(struct exchange *exchange)
{
	upgrade_free(take(exchange->upgrade));
	resume(exchange);
}

static void note_hangup(struct exchange *exchange)
{
	exchange->has_hung_up = true;
	tell(exchange, MESSAGE_HANGUP, NULL);
}

static int on_hangup(sd_event_source *source, int fd UNUSED, uint32_t events UNUSED, void *context)
{
	struct exchange *exchange = context;

	note_hangup(exchange);
	if (exchange->upgrade)
		end_stream(exchange);
	if (exchange->relay)
		relay_abort(exchange->relay);
	return sd_event_source_set_enabled(source, SD_EVENT_OFF);
}

/*
 * The library does not notice a hang-up while a connection is suspended. On TCP, a hang-up cannot
 * be told from a client that has closed only its sending side.
 */
static void watch_for_hangup(struct exchange *exchange)
{
	int fd = exchange->connection->fd;
	bool is_tcp = exchange->exchanges->entrance == ENTRANCE_TCP;

	if (poll(&(struct pollfd){ fd, is_tcp ? POLLRDHUP : 0 }, 1, 0) > 0)
		note_hangup(exchange);
	else if (sd_event_add_io(exchange->exchanges->events, &exchange->hangup, fd,
				 is_tcp ? EPOLLRDHUP : 0, on_hangup, exchange) < 0)
		out_of_memory();
}

static enum MHD_Result after_body(struct exchange *exchange)
{
	exchange->stage = STAGE_ANSWER;
	if (exchange->response.status)
		return respond(exchange);
	/* First, so that the reconciler knows of a client that has already gone before it acts. */
	watch_for_hangup(exchange);
	if (exchange->webhook)
		tell(exchange, MESSAGE_BODY,
		     webhook_body_finish(exchange->webhook,
					 header(exchange, "X-Hub-Signature-256")));
	else
		send_body(exchange);
	if (!exchange->is_relayed)
		buffer_release(&exchange->body);
	return suspend(exchange);
}

enum MHD_Result exchange_continue(struct exchange *exchange)
{
	switch (exchange->stage) {
	case STAGE_HEAD:
		return after_head(exchange);
	case STAGE_BODY:
		return after_body(exchange);
	case STAGE_ANSWER:
		break;
	case STAGE_RELAY:
		return relay_respond(exchange->relay);
	case STAGE_STREAM:
		return MHD_NO;
	}
	return respond(exchange);
}

static int admit(struct exchange *exchange, const struct api_message *message, struct error *err)
{
	bool is_webhook = message->payload.size > 0;

	exchange->admitted = true;
	exchange->keep = is_webhook ? 0 : exchange->body_max;
	exchange->identified = json_get_flag(message->fields, "identified");
	exchange->is_relayed = json_get_flag(message->fields, "relayed");
	if (exchange->identified)
		leave_anonymous(exchange);
	return is_webhook ? webhook_body_new(message, &exchange->webhook, err) : 0;
}

static void take_answer(struct exchange *exchange, struct api_message *message)
{
	http_response_set_answer(&exchange->response, message);
	if (exchange->is_check)
		verdict_to_response(exchange->connection->http, &exchange->response);
	exchange->hangup = sd_event_source_disable_unref(exchange->hangup);
}

static void on_stream_ended(void *context, const struct error *failure UNUSED,
			    bool is_remote UNUSED)
{
	end_stream(context);
}

static void on_relay_ready(void *context)
{
	struct exchange *exchange = context;

	if (exchange->suspended)
		resume(exchange);
}

static void on_relay_starved(void *context)
{
	suspend(context);
}

/* Takes the socket, also if it fails. */
static int start_relay(struct exchange *exchange, int socket, struct error *err)
{
	const struct relay_options options = { exchange->connection->http, on_relay_ready,
					       on_relay_starved, exchange };

	if (relay_new(exchange->exchanges->events, socket, &exchange->body, &options,
		      &exchange->relay, err) < 0)
		return -1;
	buffer_release(&exchange->body);
	exchange->stage = STAGE_RELAY;
	if (exchange->has_hung_up)
		relay_abort(exchange->relay);
	return 0;
}

/* Takes the socket, also if it fails. */
static int start_stream(struct exchange *exchange, int socket, struct error *err)
{
	if (upgrade_new(exchange->exchanges->events, exchange->connection->http, socket,
			on_stream_ended, exchange, &exchange->upgrade, err) < 0)
		return -1;
	exchange->stage = STAGE_STREAM;
	return 0;
}

static void take_stream(struct exchange *exchange, struct api_message *message)
{
	scoped(error) err = { 0 };

	/* The message lacks its descriptor if this process had no room for another. */
	if (!message->fd)
		http_response_set_refusal(&exchange->response, MHD_HTTP_SERVICE_UNAVAILABLE,
					  "too many connections are open");
	else if ((exchange->is_relayed ? start_relay : start_stream)(exchange, message->fd, &err) <
		 0)
		http_response_set_refusal(&exchange->response, MHD_HTTP_SERVICE_UNAVAILABLE,
					  err.text);
	message->fd = 0;
}

int exchanges_receive(struct exchanges *exchanges, struct api_message *message, struct error *err)
{
	struct exchange *exchange = NULL;

	list_each (each, exchanges)
		if ((*each)->id == message->id)
			exchange = *each;
	/* The connection may have been closed while the message was on its way. */
	if (!exchange)
		return 0;
	/* After its socket, the answer to a relayed call is not for the client. */
	if (exchange->is_relayed && (exchange->relay || exchange->response.status))
		return 0;
	if (exchange->stage == STAGE_STREAM) {
		if (exchange->upgrade)
			upgrade_abort(exchange->upgrade, buffer_text(&message->payload));
		return 0;
	}
	exchange->body_max = (size_t)json_get_number(message->fields, "body_max");
	if (message->kind == MESSAGE_ANSWER)
		take_answer(exchange, message);
	else if (message->kind == MESSAGE_STREAM)
		take_stream(exchange, message);
	else if (admit(exchange, message, err) < 0)
		return -1;
	if (exchange->suspended && (exchange->response.status || exchange->stage == STAGE_HEAD)) {
		if (!exchange->identified)
			rejoin_anonymous(exchange);
		resume(exchange);
	}
	return 0;
}
