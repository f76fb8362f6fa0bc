#include "api/exchange.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/text.h"
#include "routes/routes.h"
#include "routes/webhook.h"

enum {
	BODY_MAX = 2 << 20,
	OPEN_BODY_MAX = 4096,
	SIGNED_BODY_MAX = 25 << 20, /* the most that GitHub sends */
	OPENING_MAX = 256,
};

struct exchange {
	struct listener *listener;
	struct MHD_Connection *connection;
	int fd;
	struct ucred peer;
	struct caller caller;
	const struct route *route; /* or NULL */
	char *parameter;
	struct hmac *hmac; /* for a signed route */
	size_t received, limit;
	size_t keep; /* how much of the body is held in memory */
	struct buffer body;
	bool served, suspended;
	unsigned status;
	const char *type;
	char *reply; /* NULL until there is one */
};

static bool is_signed(const struct route *route)
{
	return route && route->access == ACCESS_SIGNED;
}

static void set_refusal(struct exchange *exchange, unsigned status, const struct error *err)
{
	/* For what is missing, the hint offers similar names, which may be others' stacks. */
	const char *hint = err->kind == FAULT_MISSING && !exchange->caller.admin ? NULL : err->hint;
	owned(json) refusal = json_pack("{so so so}", "error", json_text(err->text), "place",
					json_text(err->place), "hint", json_text(hint));

	exchange->status = status;
	exchange->reply = json_pretty(refusal);
}

static void set_result(struct exchange *exchange, const json_t *result)
{
	owned(json) view = exchange->route->verbatim ? json_incref((json_t *)result) :
						       caller_view(exchange->listener->daemon,
								   &exchange->caller, result);

	exchange->status = MHD_HTTP_OK;
	exchange->reply = json_is_string(view) ? text_copy(json_string_value(view)) :
						 json_pretty(view);
	if (json_is_string(view))
		exchange->type = "text/plain; version=0.0.4; charset=utf-8";
}

static unsigned status_of(const struct exchange *exchange, const struct error *err)
{
	static const unsigned statuses[] = {
		[FAULT_PASSING] = MHD_HTTP_SERVICE_UNAVAILABLE, [FAULT_INPUT] = MHD_HTTP_CONFLICT,
		[FAULT_MISSING] = MHD_HTTP_NOT_FOUND,		[FAULT_DENIED] = MHD_HTTP_FORBIDDEN,
		[FAULT_USAGE] = MHD_HTTP_BAD_REQUEST,
	};
	bool lacks_credentials = !exchange->caller.actor && !is_signed(exchange->route) &&
				 exchange->listener->door != DOOR_CONTROL;

	return err->kind == FAULT_DENIED && lacks_credentials ? MHD_HTTP_UNAUTHORIZED :
								statuses[err->kind];
}

static void send_reply(void *context, const json_t *result, const struct error *err)
{
	struct exchange *exchange = context;
	scoped(error) revoked = { 0 };

	if (caller_confirm(exchange->listener->daemon, &exchange->caller, &revoked) < 0)
		set_refusal(exchange, MHD_HTTP_UNAUTHORIZED, &revoked);
	else if (err)
		set_refusal(exchange, status_of(exchange, err), err);
	else
		set_result(exchange, result);
	if (!exchange->suspended)
		return;
	exchange->suspended = false;
	mhd.resume_connection(exchange->connection);
	/* Nothing else would make the library look at the connection again. */
	alarm_set(&exchange->listener->due, 0);
}

static const char *header(const struct exchange *exchange, const char *name)
{
	return mhd.lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

/*
 * The library does not notice a hang-up while a connection is suspended. On TCP one
 * cannot be told from a client that has closed only its sending side.
 */
static bool is_abandoned(const void *context)
{
	const struct exchange *exchange = context;
	short events = exchange->listener->door == DOOR_TCP ? POLLRDHUP : 0;
	scoped(error) revoked = { 0 };

	return poll(&(struct pollfd){ exchange->fd, events }, 1, 0) > 0 ||
	       caller_confirm(exchange->listener->daemon, &exchange->caller, &revoked) < 0;
}

/* A stranger is not told which routes exist. */
static int identify(struct exchange *exchange, struct error *err)
{
	struct listener *listener = exchange->listener;
	const struct route *route = exchange->route;

	if (listener->door != DOOR_CONTROL && route &&
	    (route->access == ACCESS_OPEN || route->access == ACCESS_SIGNED))
		return 0;
	if (caller_identify(listener->daemon, listener->door, &exchange->peer,
			    header(exchange, MHD_HTTP_HEADER_AUTHORIZATION), &exchange->caller,
			    err) < 0)
		return -1;
	return crowd_seat(&listener->crowd, exchange->fd, exchange->caller.actor, err);
}

static int authorise(const struct exchange *exchange, struct error *err)
{
	const struct daemon *daemon = exchange->listener->daemon;

	if (caller_confirm(daemon, &exchange->caller, err) < 0)
		return -1;
	return caller_check(daemon, &exchange->caller, exchange->route->access, exchange->parameter,
			    err);
}

/* Decides, before any of the body is read, whether it is wanted and how much of it. */
static int admit(struct exchange *exchange, const char *method, const char *path, struct error *err)
{
	if (identify(exchange, err) < 0)
		return -1;
	if (!exchange->route)
		return error_set(err, FAULT_MISSING, "there is no route %s %s", method, path);
	if (authorise(exchange, err) < 0)
		return -1;
	if (is_signed(exchange->route)) {
		exchange->limit = SIGNED_BODY_MAX;
		exchange->keep = OPENING_MAX;
		return webhook_start_hmac(exchange->listener->daemon->setup->config,
					  &exchange->hmac, err);
	}
	if (exchange->route->access == ACCESS_OPEN)
		exchange->limit = OPEN_BODY_MAX;
	exchange->keep = exchange->limit;
	return 0;
}

struct exchange *exchange_new(struct listener *listener, struct MHD_Connection *connection,
			      const char *method, const char *path)
{
	struct exchange *exchange = xalloc(sizeof(*exchange));
	scoped(error) err = { 0 };

	exchange->listener = listener;
	exchange->connection = connection;
	exchange->fd = listener_socket_of(connection);
	exchange->peer = listener_peer_of(listener, connection);
	exchange->route = routes_find(method, path, &exchange->parameter);
	exchange->limit = BODY_MAX;
	exchange->type = "application/json";
	/* Once the reconciler is stopping, nothing is asked of it and nothing is answered. */
	if (listener->daemon->scheduler && admit(exchange, method, path, &err) < 0)
		send_reply(exchange, NULL, &err);
	return exchange;
}

void exchange_free(struct exchange *exchange)
{
	if (!exchange)
		return;
	crowd_unseat(&exchange->listener->crowd, exchange->fd);
	caller_release(&exchange->caller);
	hmac_free(exchange->hmac);
	buffer_release(&exchange->body);
	free(exchange->parameter);
	free(exchange->reply);
	free(exchange);
}

static enum MHD_Result queue_reply(const struct exchange *exchange)
{
	struct MHD_Response *response = mhd.create_response_from_buffer(strlen(exchange->reply),
									exchange->reply,
									MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, exchange->type);
	mhd.add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	if (exchange->status == MHD_HTTP_UNAUTHORIZED)
		mhd.add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");

	enum MHD_Result result = mhd.queue_response(exchange->connection, exchange->status,
						    response);

	mhd.destroy_response(response);
	return result;
}

/* Any other refusal waits for the end of the body, since a client that is cut off may miss it. */
enum MHD_Result exchange_begin(struct exchange *exchange)
{
	const char *length = header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
	scoped(error) err = { 0 };
	uint64_t announced = 0;

	if (!length || text_to_number(length, exchange->limit, &announced))
		return MHD_YES;
	if (!exchange->reply) {
		error_set(&err, FAULT_USAGE, "the request is larger than %zu bytes",
			  exchange->limit);
		set_refusal(exchange, MHD_HTTP_CONTENT_TOO_LARGE, &err);
	}
	return queue_reply(exchange);
}

enum MHD_Result exchange_add(struct exchange *exchange, const char *piece, size_t size)
{
	exchange->received += size;
	/* The library cannot reply in the middle of a body. */
	if (exchange->received > exchange->limit)
		return MHD_NO;
	if (exchange->hmac)
		hmac_add(exchange->hmac, piece, size);
	buffer_add(&exchange->body, piece, MIN(size, exchange->keep - exchange->body.size));
	return MHD_YES;
}

static int check_signature(const struct exchange *exchange, struct error *err)
{
	if (hmac_matches(exchange->hmac, header(exchange, "X-Hub-Signature-256")))
		return 0;
	return error_set(err, FAULT_DENIED, "X-Hub-Signature-256 is missing or does not match");
}

static enum MHD_Result add_argument(void *query, enum MHD_ValueKind kind UNUSED, const char *key,
				    const char *value)
{
	json_object_set_new(query, key, json_text(value));
	return MHD_YES;
}

static int parse_body(const struct exchange *exchange, json_t **body, struct error *err)
{
	bool is_get = text_equal(exchange->route->method, MHD_HTTP_METHOD_GET);

	/* Passed over, "?dry_run=true" would have the real thing done. */
	if (!is_get && !exchange->hmac &&
	    mhd.get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) > 0)
		return error_set(err, FAULT_USAGE,
				 "only a GET takes a query; send JSON in the body");
	if (is_get || exchange->hmac || exchange->body.size == 0)
		*body = json_object();
	else if (json_parse(exchange->body.data, exchange->body.size, body, err) < 0)
		return error_set(err, FAULT_USAGE, "the request holds %s", err->text);
	if (is_get)
		mhd.get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, add_argument,
					  *body);
	if (!json_is_object(*body))
		return error_set(err, FAULT_USAGE, "the request is not an object");
	return route_check_members(exchange->route, *body, err);
}

static int serve(struct exchange *exchange, struct error *err)
{
	owned(json) body = NULL;

	/* Again, since a body can take long enough for a key or a stack to go. */
	if (authorise(exchange, err) < 0 ||
	    (exchange->hmac && check_signature(exchange, err) < 0) ||
	    parse_body(exchange, &body, err) < 0)
		return -1;

	const struct call call = {
		.daemon = exchange->listener->daemon,
		.parameter = exchange->parameter,
		.action = exchange->route->action,
		.body = body,
		.opening = exchange->hmac ? buffer_text(&exchange->body) : NULL,
		.caller = &exchange->caller,
		.actor = exchange->caller.actor,
		.pid = exchange->peer.pid,
		.reply = { send_reply, is_abandoned, exchange },
	};

	return exchange->route->handle(&call, err);
}

/* Nothing is done for a caller who has stopped waiting. */
static void on_first_fetch(void *context, const json_t *result UNUSED, const struct error *failure)
{
	struct exchange *exchange = context;
	scoped(error) err = { 0 };

	if (failure)
		send_reply(exchange, NULL, failure);
	else if (is_abandoned(exchange))
		send_reply(exchange, NULL, &(struct error){ .text = "the caller has hung up" });
	else if (serve(exchange, &err) < 0)
		send_reply(exchange, NULL, &err);
}

enum MHD_Result exchange_finish(struct exchange *exchange)
{
	struct daemon *daemon = exchange->listener->daemon;
	scoped(error) err = { 0 };

	if (!exchange->reply && !exchange->served) {
		/* The reconciler is stopping. */
		if (!daemon->scheduler)
			return MHD_NO;
		exchange->served = true;
		if (exchange->route->needs_main && !tracker_first_fetch_has_ended(daemon->tracker))
			tracker_await_first_fetch(daemon->tracker,
						  (struct reply){ on_first_fetch,
								  .context = exchange });
		else if (serve(exchange, &err) < 0)
			send_reply(exchange, NULL, &err);
	}
	if (exchange->reply)
		return queue_reply(exchange);
	exchange->suspended = true;
	mhd.suspend_connection(exchange->connection);
	return MHD_YES;
}
