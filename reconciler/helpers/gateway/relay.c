#include "helpers/gateway/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "helpers/gateway/fields.h"
#include "supervision/gateway_count.h"

enum {
	BAD_REQUEST = 400,
	FORBIDDEN = 403,
	NOT_FOUND = 404,
	METHOD_NOT_ALLOWED = 405,
	TOO_MANY_REQUESTS = 429,
	BAD_GATEWAY = 502,
	UNAVAILABLE = 503,
};

enum {
	/* How often a relay that waits looks whether its client and its route are still there. */
	CHECK_INTERVAL_MS = 500,
	/* A reply cannot start before the client has sent all, so this much of it is kept. */
	EARLY_REPLY_MAX = 1 << 20,
};

/* Makes `relay->failure` final. */
static int refuse(struct relay *relay, unsigned status)
{
	relay->refusal = status;
	if (relay->target.gateway)
		error_wrap(&relay->failure, "gateway '%s'", relay->target.gateway);
	else
		error_wrap(&relay->failure, "gateway");
	text_move(&relay->failure.text, text_one_line(relay->failure.text));
	log_info("%s", relay->failure.text);
	return -1;
}

#define refuse_because(relay, status, ...) \
	(error_fill(&(relay)->failure, FAULT_INPUT, __VA_ARGS__), refuse(relay, status))

/* The file is opened before it is read, so a replacement in between is noticed later. */
static int read_route(struct relay *relay, struct gateway_route *route, struct error *err)
{
	owned(char) path = text_format(GATEWAY_ROUTES "/%s", relay->target.gateway);

	fd_close(&relay->route_file);
	relay->route_file = open(path, O_PATH | O_CLOEXEC);
	if (relay->route_file < 0 && errno == ENOENT)
		return error_set(err, FAULT_MISSING, "the stack has no such gateway");
	return gateway_route_read(path, route, err);
}

/* A request that is under way outlasts a new secret or budget, but not the way to its server. */
static bool route_is_withdrawn(struct relay *relay)
{
	scoped(gateway_route) now = { 0 };
	scoped(error) ignored = { 0 };
	struct stat status;

	if (fstat(relay->route_file, &status) == 0 && status.st_nlink > 0)
		return false;
	if (read_route(relay, &now, &ignored) < 0 || !text_equal(now.url, relay->route.url))
		return true;
	list_each (entry, &relay->route.exempt)
		if (!strings_contain(&now.exempt, *entry))
			return true;
	return false;
}

static bool client_has_left(const struct relay *relay)
{
	return poll(&(struct pollfd){ relay->client, POLLRDHUP }, 1, 0) > 0;
}

static int advance(struct relay *relay)
{
	if (route_is_withdrawn(relay))
		return refuse_because(relay, FORBIDDEN, "it was withdrawn during a request");
	if (client_has_left(relay))
		return refuse_because(relay, BAD_REQUEST, "the client left during a request");
	if (upstream_advance(relay->upstream, CHECK_INTERVAL_MS, &relay->failure) < 0)
		return refuse(relay, relay->failure.kind == FAULT_DENIED ? FORBIDDEN : BAD_GATEWAY);
	return 0;
}

/* Without a budget, the count is only for `status`, and a full disk need not stop the request. */
static int count_request(struct relay *relay)
{
	owned(char) path = text_format(GATEWAY_COUNTS "/%s", relay->target.gateway);
	unsigned limit = relay->route.max_requests;

	if (gateway_count_raise(path, limit, &relay->failure) == 0 || !limit)
		return 0;
	return refuse(relay, relay->failure.kind == FAULT_DENIED ? TOO_MANY_REQUESTS : UNAVAILABLE);
}

/* TRACE would echo the secret, and CONNECT leads anywhere. */
static bool is_allowed_method(const char *method)
{
	static const char *const methods[] = { "GET",	"HEAD",	  "POST",   "PUT",
					       "PATCH", "DELETE", "OPTIONS" };

	return text_index(method, methods, ARRAY_SIZE(methods)) >= 0;
}

int relay_begin(struct relay *relay, const char *method, const char *target,
		const struct buffer *head)
{
	struct error *err = &relay->failure;
	scoped(head) parsed = { 0 };
	int64_t length = 0;

	if (!is_allowed_method(method))
		return refuse_because(relay, METHOD_NOT_ALLOWED, "the method is not allowed");
	if (target_parse(target, &relay->target, err) < 0)
		return refuse(relay, BAD_REQUEST);
	if (!head_parse(head->data, head->size, &parsed))
		return refuse_because(relay, BAD_REQUEST, "the head is malformed or too large");
	if (fields_body_length(&parsed, &length, err) < 0)
		return refuse(relay, BAD_REQUEST);
	if (read_route(relay, &relay->route, err) < 0)
		return refuse(relay, err->kind == FAULT_MISSING ? NOT_FOUND : UNAVAILABLE);
	if (!relay->route.secret)
		return refuse_because(relay, UNAVAILABLE,
				      "the host has no usable value for its secret");
	if (count_request(relay) < 0)
		return -1;
	relay->upstream = upstream_start(&(struct upstream_request){
		&relay->route, method, relay->target.rest, &parsed, length });
	return 0;
}

int relay_send(struct relay *relay, const char *bytes, size_t size)
{
	if (relay->refusal)
		return -1;
	upstream_send(relay->upstream, bytes, size);
	while (upstream_is_sending(relay->upstream)) {
		if (upstream_reply(relay->upstream)->body.size > EARLY_REPLY_MAX)
			return refuse_because(relay, BAD_GATEWAY,
					      "the server sent over %d bytes before it had read "
					      "the request",
					      EARLY_REPLY_MAX);
		if (advance(relay) < 0)
			return -1;
	}
	return 0;
}

int relay_await_reply(struct relay *relay)
{
	if (relay->refusal)
		return -1;

	const struct upstream_reply *reply = upstream_reply(relay->upstream);

	upstream_end_body(relay->upstream);
	while (!reply->status && !relay->refusal)
		advance(relay);
	return reply->status ? 0 : -1;
}

ssize_t relay_receive(struct relay *relay, char *into, size_t room)
{
	struct upstream_reply *reply = upstream_reply(relay->upstream);

	while (reply->body.size == 0 && !reply->complete && !relay->refusal)
		advance(relay);

	/* What came before a failure is passed on first. */
	size_t size = MIN(room, reply->body.size);

	if (size == 0)
		return relay->refusal ? -1 : 0;
	memcpy(into, reply->body.data, size);
	buffer_consume(&reply->body, size);
	return (ssize_t)size;
}

void relay_release(struct relay *relay)
{
	upstream_free(relay->upstream);
	fd_close(&relay->route_file);
	gateway_route_release(&relay->route);
	target_release(&relay->target);
	error_release(&relay->failure);
}
