#include "routes/dispatcher.h"

#include <unistd.h>

#include "base/text.h"
#include "routes/answer.h"
#include "routes/routes.h"
#include "routes/turn_access.h"
#include "routes/webhook.h"

enum {
	OPEN_BODY_MAX = 4096,
	SIGNED_BODY_MAX = 25 << 20, /* the most that GitHub sends */
	/* Calls of known callers at one entrance other than root's: in all, and of one caller. */
	CALLS_MAX = 256,
	CALLS_EACH = 64,
};

enum call_state {
	CALL_ADMITTED, /* it waits for its body */
	CALL_RUNNING,  /* something holds its reply, so it cannot be freed */
	CALL_ANSWERED,
};

/* A call, from its MESSAGE_HEAD until it has been answered and its MESSAGE_END has come. */
struct open_call {
	const struct route_parts *parts;
	struct dispatcher *dispatcher; /* NULL once the process has ended */
	uint64_t id;
	enum call_state state;
	bool hung_up, ended;
	bool wants_stream;
	bool has_wrong_method; /* `route` is that of a POST to its path */
	bool counted;	       /* against CALLS_MAX and CALLS_EACH */
	struct ucred peer;
	struct caller caller;
	const struct route *route; /* or NULL */
	char *parameter;
	size_t body_max;
	struct api_message body; /* held until the handler runs */
};

struct dispatcher {
	const struct route_parts *parts;
	enum entrance entrance;
	struct channel *channel;
	struct {
		struct peer {
			uint64_t connection;
			struct ucred credentials;
		} * items;
		size_t count;
	} peers;
	uint64_t last_connection;
	struct {
		struct open_call **items;
		size_t count;
	} calls;
};

static struct peer *find_peer(const struct dispatcher *dispatcher, uint64_t connection)
{
	list_each (peer, &dispatcher->peers)
		if (peer->connection == connection)
			return peer;
	return NULL;
}

static struct open_call **find_call(const struct dispatcher *dispatcher, uint64_t id)
{
	list_each (call, &dispatcher->calls)
		if ((*call)->id == id)
			return call;
	return NULL;
}

static void free_if_over(struct open_call *call)
{
	struct dispatcher *dispatcher = call->dispatcher;

	if (!call->ended || call->state == CALL_RUNNING)
		return;
	if (dispatcher) {
		struct open_call **slot = find_call(dispatcher, call->id);

		*slot = dispatcher->calls.items[--dispatcher->calls.count];
	}
	caller_release(&call->caller);
	api_message_release(&call->body);
	free(call->parameter);
	free(call);
}

static bool is_signed(const struct route *route)
{
	return route && route->access == ACCESS_SIGNED;
}

static struct answer_target target_of(const struct open_call *call)
{
	return (struct answer_target){ call->dispatcher->channel, call->id, call->body_max };
}

static void send_refusal(const struct open_call *call, enum http_status status,
			 const struct error *err)
{
	struct error shown = *err;

	/* For what is missing, the hint offers similar names, which may be others' stacks. */
	if (err->kind == FAULT_MISSING && !call->caller.admin)
		shown.hint = NULL;
	answer_send_refusal(target_of(call), status, &shown);
}

static void send_result(const struct open_call *call, const json_t *result)
{
	owned(json) view = call->route->verbatim ? json_incref((json_t *)result) :
						   caller_view(call->parts, &call->caller, result);

	answer_send_result(target_of(call), view);
}

static enum http_status status_of(const struct open_call *call, const struct error *err)
{
	bool lacks_credentials = !call->caller.actor && !is_signed(call->route) &&
				 call->dispatcher->entrance != ENTRANCE_CONTROL;

	if (call->has_wrong_method && err->kind == FAULT_USAGE)
		return STATUS_METHOD_NOT_ALLOWED;
	return err->kind == FAULT_DENIED && lacks_credentials ? STATUS_UNAUTHORIZED :
								http_status_of_fault(err->kind);
}

static void answer(void *context, const json_t *result, const struct error *err)
{
	struct open_call *call = context;
	scoped(error) revoked = { 0 };

	call->state = CALL_ANSWERED;
	if (call->ended)
		free_if_over(call);
	else if (caller_confirm(call->parts, &call->caller, &revoked) < 0)
		send_refusal(call, STATUS_UNAUTHORIZED, &revoked);
	else if (err)
		send_refusal(call, status_of(call, err), err);
	else
		send_result(call, result);
}

static bool is_abandoned(const void *context)
{
	const struct open_call *call = context;
	scoped(error) revoked = { 0 };

	return call->hung_up || call->ended ||
	       caller_confirm(call->parts, &call->caller, &revoked) < 0;
}

static void open_stream(void *context, int socket)
{
	const struct open_call *call = context;

	if (call->ended)
		close(socket);
	else
		channel_send(call->dispatcher->channel,
			     (struct api_message){ MESSAGE_STREAM, call->id, .fd = socket });
}

static int count_call(struct open_call *call, struct error *err)
{
	size_t all = 0, own = 0;

	list_each (other, &call->dispatcher->calls) {
		all += (*other)->counted;
		own += (*other)->counted && text_equal((*other)->caller.actor, call->caller.actor);
	}
	if (own >= CALLS_EACH)
		return error_set(err, FAULT_TRANSIENT, "%s already has %d requests under way",
				 call->caller.actor, CALLS_EACH);
	if (all >= CALLS_MAX)
		return error_set(err, FAULT_TRANSIENT, "too many requests are under way");
	call->counted = true;
	return 0;
}

/* An unknown route needs a caller too, so that a stranger is not told which routes exist. */
static int identify(struct open_call *call, const char *authorization, struct error *err)
{
	enum entrance entrance = call->dispatcher->entrance;
	const struct route *route = call->route;

	if (entrance != ENTRANCE_CONTROL && route &&
	    (route->access == ACCESS_OPEN || route->access == ACCESS_SIGNED))
		return 0;

	bool needs_key = route && route->relayed && entrance != ENTRANCE_CONTROL;

	if ((needs_key ? caller_identify_key(call->parts, authorization, &call->caller, err) :
			 caller_identify(call->parts, entrance, &call->peer, authorization,
					 &call->caller, err)) < 0)
		return -1;
	return entrance == ENTRANCE_ROOT ? 0 : count_call(call, err);
}

static int authorise(const struct open_call *call, struct error *err)
{
	if (caller_confirm(call->parts, &call->caller, err) < 0)
		return -1;
	if (turn_access_allows(call->parts, &call->caller, call->route, call->parameter))
		return 0;
	if (call->route->also_admits &&
	    call->route->also_admits(call->parts, &call->caller, call->parameter))
		return 0;
	if (call->route->outlasts_stack)
		return caller_check_logs(call->parts, &call->caller, call->route->access,
					 call->parameter, err);
	return caller_check(call->parts, &call->caller, call->route->access, call->parameter, err);
}

/* An MCP client tries GET and DELETE too, and takes only 405 to mean that they are not offered. */
static void find_route(struct open_call *call, const char *method, const char *path)
{
	call->route = routes_find(method, path, &call->parameter);
	if (call->route)
		return;

	const struct route *post = routes_find("POST", path, &call->parameter);

	call->has_wrong_method = post && post->relayed;
	if (call->has_wrong_method)
		call->route = post;
}

/* Decides, before any of the body is read, whether it is wanted and how much of it. */
static int admit(struct open_call *call, const json_t *head, struct error *err)
{
	const char *method = json_get_text(head, "method"), *path = json_get_text(head, "path");
	owned(json) sizes = json_array();
	scoped(buffer) secrets = { 0 };

	find_route(call, method, path);
	if (identify(call, json_get_text(head, "authorization"), err) < 0)
		return -1;
	if (!call->route)
		return error_set(err, FAULT_MISSING, "there is no route %s %s", method, path);
	if (authorise(call, err) < 0)
		return -1;
	if (call->has_wrong_method)
		return error_set(err, FAULT_USAGE, "%s takes only POST", path);
	if (call->route->access == ACCESS_OPEN)
		call->body_max = OPEN_BODY_MAX;
	if (is_signed(call->route)) {
		call->body_max = SIGNED_BODY_MAX;
		if (webhook_read_secrets(call->parts->setup->config, &secrets, sizes, err) < 0)
			return -1;
	}

	json_t *fields = json_pack("{sI sb sb sO}", "body_max", (json_int_t)call->body_max,
				   "identified", call->caller.actor != NULL, "relayed",
				   call->route->relayed || call->route->feeds, "secret_sizes",
				   sizes);

	channel_send(call->dispatcher->channel,
		     (struct api_message){ MESSAGE_ADMIT, call->id, fields, secrets });
	return 0;
}

static int receive_head(struct dispatcher *dispatcher, const struct api_message *message,
			struct error *err)
{
	const json_t *head = message->fields;
	const struct peer *peer = find_peer(dispatcher,
					    (uint64_t)json_get_number(head, "connection"));
	scoped(error) refusal = { 0 };

	if (!peer && dispatcher->entrance != ENTRANCE_TCP)
		return error_set(err, FAULT_INPUT, "a call on a connection that it was not given");
	if (!json_get_text(head, "method") || !json_get_text(head, "path") ||
	    find_call(dispatcher, message->id))
		return error_set(err, FAULT_INPUT, "a malformed call");
	if (dispatcher->calls.count >= CONNECTIONS_MAX)
		return error_set(err, FAULT_INPUT, "more calls than it can have connections");

	struct open_call *call = xalloc(sizeof(*call));

	*call = (struct open_call){ dispatcher->parts,
				    dispatcher,
				    message->id,
				    .wants_stream = json_get_flag(head, "upgrade"),
				    .peer = peer ? peer->credentials :
						   (struct ucred){ .uid = (uid_t)-1 },
				    .body_max = BODY_MAX };
	*list_add(&dispatcher->calls) = call;
	if (admit(call, head, &refusal) < 0)
		answer(call, NULL, &refusal);
	return 0;
}

static int read_body(const struct route *route, const struct api_message *message, json_t **body,
		     struct error *err)
{
	const char *problem = json_get_text(message->fields, "problem");

	if (is_signed(route)) {
		*body = json_pack("{so so}", "opening",
				  json_text(json_get_text(message->fields, "opening")),
				  "repository",
				  json_text(json_get_text(message->fields, "repository")));
		if (json_get_flag(message->fields, "signed"))
			return 0;
		return error_set(err, FAULT_DENIED,
				 "X-Hub-Signature-256 is missing or does not match");
	}
	if (problem)
		return error_set(err, FAULT_USAGE, "%s", problem);
	if (api_parse_json(message->payload.data, message->payload.size, body, err) < 0 ||
	    !json_is_object(*body))
		return error_set(err, FAULT_USAGE, "the request is not an object");
	return route_check_members(route, *body, err);
}

static int run_handler(struct open_call *call, struct error *err)
{
	scoped(api_message) message = call->body;
	owned(json) body = NULL;

	call->body = (struct api_message){ 0 };
	/* The access is checked again, since a key or a stack can go while a body is read. */
	if (authorise(call, err) < 0 || read_body(call->route, &message, &body, err) < 0 ||
	    turn_access_count(call->parts, &call->caller, call->route, body, err) < 0)
		return -1;

	bool streams = call->route->feeds || (call->route->streams && call->wants_stream);
	bool gives_socket = streams || call->route->relayed;

	if (streams)
		call->counted = false;
	return call->route->handle(&(struct call){ .parts = call->parts,
						   .parameter = call->parameter,
						   .action = call->route->action,
						   .body = body,
						   .caller = &call->caller,
						   .actor = call->caller.actor,
						   .pid = call->peer.pid,
						   .reply = { answer, is_abandoned, call },
						   .open_stream = gives_socket ? open_stream :
										 NULL },
				   err);
}

/* Nothing is done for a caller who has stopped waiting. */
static void on_first_fetch(void *context, const json_t *result UNUSED, const struct error *failure)
{
	struct open_call *call = context;
	scoped(error) err = { 0 };

	if (failure)
		answer(call, NULL, failure);
	else if (is_abandoned(call))
		answer(call, NULL, &(struct error){ .text = "the caller has hung up" });
	else if (run_handler(call, &err) < 0)
		answer(call, NULL, &err);
}

static void receive_body(struct open_call *call, struct api_message *message)
{
	struct tracker *tracker = call->parts->tracker;
	scoped(error) err = { 0 };

	/* A GET sends its query without waiting to learn whether it has been refused. */
	if (call->state != CALL_ADMITTED)
		return;
	call->state = CALL_RUNNING;
	call->body = *message;
	*message = (struct api_message){ 0 };
	if (call->route->needs_main && !tracker_first_fetch_has_ended(tracker))
		tracker_await_first_fetch(tracker,
					  (struct reply){ on_first_fetch, .context = call });
	else if (run_handler(call, &err) < 0)
		answer(call, NULL, &err);
}

static void forget_peer(struct dispatcher *dispatcher, uint64_t connection)
{
	struct peer *peer = find_peer(dispatcher, connection);

	if (peer)
		*peer = dispatcher->peers.items[--dispatcher->peers.count];
}

int dispatcher_receive(struct dispatcher *dispatcher, struct api_message *message,
		       struct error *err)
{
	struct open_call **call = find_call(dispatcher, message->id);

	switch (message->kind) {
	case MESSAGE_HEAD:
		return receive_head(dispatcher, message, err);
	case MESSAGE_BODY:
		if (!call)
			break;
		receive_body(*call, message);
		return 0;
	case MESSAGE_HANGUP:
		if (!call)
			break;
		(*call)->hung_up = true;
		return 0;
	case MESSAGE_END:
		if (!call)
			break;
		(*call)->ended = true;
		free_if_over(*call);
		return 0;
	case MESSAGE_CLOSED:
		forget_peer(dispatcher, message->id);
		return 0;
	case MESSAGE_PONG:
		return 0;
	case MESSAGE_SETUP:
	case MESSAGE_CONNECTION:
	case MESSAGE_ADMIT:
	case MESSAGE_ANSWER:
	case MESSAGE_STREAM:
	case MESSAGE_PING:
		break;
	}
	return error_set(err, FAULT_INPUT, "a message that is out of place");
}

void dispatcher_add_connection(struct dispatcher *dispatcher, int fd, const struct ucred *peer)
{
	if (dispatcher->peers.count >= CONNECTIONS_MAX) {
		close(fd);
		return;
	}

	uint64_t connection = ++dispatcher->last_connection;

	*list_add(&dispatcher->peers) = (struct peer){ connection, *peer };
	channel_send(dispatcher->channel,
		     (struct api_message){ MESSAGE_CONNECTION, connection,
					   json_pack("{sI}", "uid", (json_int_t)peer->uid),
					   .fd = fd });
}

struct dispatcher *dispatcher_new(const struct route_parts *parts, enum entrance entrance,
				  struct channel *channel)
{
	struct dispatcher *dispatcher = xalloc(sizeof(*dispatcher));

	*dispatcher = (struct dispatcher){ parts, entrance, channel };
	return dispatcher;
}

void dispatcher_free(struct dispatcher *dispatcher)
{
	if (!dispatcher)
		return;
	list_each (call, &dispatcher->calls) {
		(*call)->dispatcher = NULL;
		(*call)->ended = true;
		free_if_over(*call);
	}
	free(dispatcher->calls.items);
	free(dispatcher->peers.items);
	free(dispatcher);
}
