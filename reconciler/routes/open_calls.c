#include "routes/open_calls.h"

#include <unistd.h>

#include "base/text.h"
#include "routes/answer.h"
#include "routes/route_access.h"
#include "routes/signin/sign_ins.h"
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
	struct open_calls *calls; /* NULL once the process has ended */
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

struct open_call *open_calls_find(const struct open_calls *calls, uint64_t id)
{
	list_each (call, calls)
		if ((*call)->id == id)
			return *call;
	return NULL;
}

static void forget(struct open_calls *calls, const struct open_call *call)
{
	list_each (slot, calls)
		if (*slot == call)
			*slot = calls->items[--calls->count];
}

static void free_if_over(struct open_call *call)
{
	if (!call->ended || call->state == CALL_RUNNING)
		return;
	if (call->calls)
		forget(call->calls, call);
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
	return (struct answer_target){ call->calls->channel, call->id, call->body_max };
}

static void send_refusal(const struct open_call *call, enum http_status status,
			 const struct error *err)
{
	struct error shown = *err;

	/* For what is missing, the hint offers similar names, which may be others' stacks. */
	if (err->kind == FAULT_MISSING && !call->caller.admin && !call->caller.session_id)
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
				 call->calls->entrance != ENTRANCE_CONTROL;

	if (call->has_wrong_method && err->kind == FAULT_USAGE)
		return STATUS_METHOD_NOT_ALLOWED;
	return err->kind == FAULT_DENIED && lacks_credentials ? STATUS_UNAUTHORIZED :
								http_status_of_fault(err->kind);
}

/* Signing out needs no word from the forge, and is answered although the session has ended. */
static int confirm_caller(const struct open_call *call, struct error *err)
{
	if (call->route && call->route->signs_out && call->caller.session_id)
		return 0;
	return caller_confirm(call->parts, &call->caller, err);
}

static void answer(void *context, const json_t *result, const struct error *err)
{
	struct open_call *call = context;
	scoped(error) revoked = { 0 };

	call->state = CALL_ANSWERED;
	if (call->ended)
		free_if_over(call);
	else if (confirm_caller(call, &revoked) < 0)
		send_refusal(call,
			     revoked.kind == FAULT_DENIED ? STATUS_UNAUTHORIZED :
							    STATUS_UNAVAILABLE,
			     &revoked);
	else if (err)
		send_refusal(call, status_of(call, err), err);
	else
		send_result(call, result);
}

static bool is_abandoned(const void *context)
{
	const struct open_call *call = context;
	scoped(error) revoked = { 0 };

	return call->hung_up || call->ended || confirm_caller(call, &revoked) < 0;
}

static void open_stream(void *context, int socket)
{
	const struct open_call *call = context;

	if (call->ended)
		close(socket);
	else
		channel_send(call->calls->channel,
			     (struct api_message){ MESSAGE_STREAM, call->id, .fd = socket });
}

static int count_call(struct open_call *call, struct error *err)
{
	size_t all = 0, own = 0;

	list_each (other, call->calls) {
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
	enum entrance entrance = call->calls->entrance;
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
	if (confirm_caller(call, err) < 0)
		return -1;
	return route_access_check(call->parts, &call->caller, call->route, call->parameter, err);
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
	/* A person's role is judged with the body, since the forge may have to be asked first. */
	if ((call->caller.session_id ? route_access_check_kind(&call->caller, call->route, err) :
				       authorise(call, err)) < 0)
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

	channel_send(call->calls->channel,
		     (struct api_message){ MESSAGE_ADMIT, call->id, fields, secrets });
	return 0;
}

void open_calls_add(struct open_calls *calls, const struct api_message *head,
		    const struct ucred *peer)
{
	struct open_call *call = xalloc(sizeof(*call));
	scoped(error) refusal = { 0 };

	*call = (struct open_call){ calls->parts,
				    calls,
				    head->id,
				    .wants_stream = json_get_flag(head->fields, "upgrade"),
				    .peer = peer ? *peer : (struct ucred){ .uid = (uid_t)-1 },
				    .body_max = BODY_MAX };
	*list_add(calls) = call;
	if (admit(call, head->fields, &refusal) < 0)
		answer(call, NULL, &refusal);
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

static void run_when_possible(struct open_call *call)
{
	struct tracker *tracker = call->parts->tracker;
	scoped(error) err = { 0 };

	if (call->route->needs_main && !tracker_first_fetch_has_ended(tracker))
		tracker_await_first_fetch(tracker,
					  (struct reply){ on_first_fetch, .context = call });
	else if (run_handler(call, &err) < 0)
		answer(call, NULL, &err);
}

static void on_session_checked(void *context, const json_t *result UNUSED,
			       const struct error *failure)
{
	struct open_call *call = context;

	if (failure) {
		answer(call, NULL, failure);
	} else if (call->hung_up || call->ended) {
		answer(call, NULL, &(struct error){ .text = "the caller has hung up" });
	} else {
		caller_renew_role(call->parts, &call->caller);
		run_when_possible(call);
	}
}

void open_call_receive_body(struct open_call *call, struct api_message *message)
{
	/* A GET sends its query without waiting to learn whether it has been refused. */
	if (call->state != CALL_ADMITTED)
		return;
	call->state = CALL_RUNNING;
	call->body = *message;
	*message = (struct api_message){ 0 };
	if (call->caller.session_id && !call->route->signs_out)
		sign_ins_await(call->parts->sign_ins, call->caller.session_id,
			       (struct reply){ on_session_checked, .context = call });
	else
		run_when_possible(call);
}

void open_call_hang_up(struct open_call *call)
{
	call->hung_up = true;
}

void open_call_end(struct open_call *call)
{
	call->ended = true;
	free_if_over(call);
}

void open_calls_release(struct open_calls *calls)
{
	list_each (call, calls) {
		(*call)->calls = NULL;
		open_call_end(*call);
	}
	free(calls->items);
}
