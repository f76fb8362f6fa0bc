#include "forge/client/call.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "forge/client/rate_limit.h"

enum { REDIRECTS_MAX = 3, NEW_TOKEN_RETRY_MS = 1000 };

static const char *method_of(const struct call *call)
{
	return call->method ? call->method : "GET";
}

static const char *bearer_of(const struct forge *forge, const struct call *call)
{
	return call->bearer ? call->bearer : forge->token;
}

static char *url_of(const struct forge *forge, const struct call *call)
{
	if (*call->path == '/')
		return text_format("%s%s", forge->config.api, call->path);
	return text_format("%s/repos/%s%s%s", forge->config.api, forge->config.repository,
			   *call->path ? "/" : "", call->path);
}

static int refuse_while_limited(const struct rate_limit *limit, struct error *err)
{
	if (clock_left_ms(limit->until_ms) <= 0)
		return 0;
	error_set(err, FAULT_TRANSIENT, "the forge's rate limit is reached");
	return error_hint(err, "Paddock asks again once the forge allows it");
}

static int send_to(struct forge *forge, struct call *call, const char *url, struct error *err)
{
	owned(char) body = call->body ? json_canonical(call->body) : NULL;
	scoped(strings) headers = { 0 };
	const struct http_request request = { method_of(call), url, &headers, body };

	strings_add_array(&headers, forge->operations->dialect->headers);
	strings_addf(&headers, "Authorization: Bearer %s", bearer_of(forge, call));
	if (body)
		strings_add(&headers, "Content-Type: application/json");
	if (call->etag)
		strings_addf(&headers, "If-None-Match: %s", call->etag);
	if (!forge->http && http_open(&forge->http, err) < 0)
		return -1;
	if (call->method)
		clock_sleep_ms(clock_left_ms(forge->next_write_ms));

	int status = http_send(forge->http, &request, &call->reply, err);

	if (call->method)
		forge->next_write_ms = clock_monotonic_ms() +
				       forge->operations->dialect->write_gap_ms;
	return status < 0 ? error_wrap(err, "no answer from %s", forge->config.api) : 0;
}

/* A repository that was renamed redirects. The token follows only within the API. */
static int send_following(struct forge *forge, struct call *call, struct error *err)
{
	owned(char) url = url_of(forge, call);

	for (int hops = 0; hops <= REDIRECTS_MAX; hops++) {
		if (send_to(forge, call, url, err) < 0)
			return -1;
		if (!call->reply.redirect)
			return 0;

		const char *path = text_after(call->reply.redirect, forge->config.api);

		if (!path || *path != '/')
			break;
		text_set(&call->moved_to, path);
		text_set(&url, call->reply.redirect);
	}
	error_set(err, FAULT_INPUT, "%s redirects away from itself, or in circles",
		  forge->config.api);
	return error_hint(err, "give 'forge' the 'api' and 'repository' that are right today");
}

static int exchange(struct forge *forge, struct call *call, struct error *err)
{
	struct rate_limit *limit = call->as_app ? &forge->app_limit : &forge->token_limit;

	if (refuse_while_limited(limit, err) < 0 ||
	    (!call->bearer && forge_sign_in(forge, err) < 0) ||
	    send_following(forge, call, err) < 0)
		return -1;

	int64_t wait_s = rate_limit_wait_s(&call->reply, clock_now(), limit->times);

	limit->times = wait_s > 0 ? limit->times + 1 : 0;
	limit->until_ms = wait_s > 0 ? clock_monotonic_ms() + wait_s * 1000 : 0;
	return refuse_while_limited(limit, err);
}

static bool is_refusal(long status)
{
	return status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN || status == HTTP_NOT_FOUND;
}

/* Repeats a request that is refused while its token is new; see FORGE_NEW_TOKEN_MS. */
static int exchange_until_accepted(struct forge *forge, struct call *call, struct error *err)
{
	for (;;) {
		int64_t began_ms = clock_monotonic_ms();

		if (exchange(forge, call, err) < 0)
			return -1;
		if (!is_refusal(call->reply.status) ||
		    began_ms >= (call->bearer ? call->new_until_ms : forge->new_until_ms))
			return 0;
		clock_sleep_ms(NEW_TOKEN_RETRY_MS);
	}
}

/* NULL if the body is not JSON. Duplicate keys pass, since sanitizing can make two keys equal. */
static json_t *parse_body(const struct http_reply *reply)
{
	return json_loadb(buffer_text(&reply->body), reply->body.size, JSON_DECODE_ANY, NULL);
}

/* The forge's own message, unless it repeats the token. */
static char *message_of(const struct forge *forge, const struct call *call)
{
	owned(json) body = parse_body(&call->reply);
	const char *message = json_get_text(body, "message");

	if (!message || !*message || strstr(message, bearer_of(forge, call)))
		return NULL;

	owned(char) start = text_format(": %.300s", message);

	return text_one_line(start);
}

static int explain(const struct forge *forge, const struct call *call, struct error *err)
{
	const char *needed = pairs_get(&call->reply.headers, "x-accepted-github-permissions");
	owned(char) message = message_of(forge, call);
	owned(char) url = url_of(forge, call);
	long status = call->reply.status;

	error_set(err, FAULT_TRANSIENT, "the forge answers %ld to %s %.*s%s", status,
		  method_of(call), (int)strcspn(url, "?"), url, message ? message : "");
	if (status == HTTP_NOT_FOUND) {
		err->kind = FAULT_MISSING;
		return error_hint(err, "%s", forge->operations->dialect->missing_hint);
	}
	if (status != HTTP_UNAUTHORIZED && status != HTTP_FORBIDDEN)
		return -1;
	err->kind = FAULT_DENIED;
	if (status == HTTP_UNAUTHORIZED)
		return error_hint(err, "%s", forge->operations->dialect->unauthorized_hint);
	if (!needed)
		return error_hint(err, "%s", forge->operations->dialect->forbidden_hint);

	owned(char) shown = text_one_line(needed);

	return error_hint(err, "give the App the permission %s", shown);
}

int call_make(struct forge *forge, struct call *call, struct error *err)
{
	const struct http_reply *reply = &call->reply;

	if (exchange_until_accepted(forge, call, err) < 0)
		return -1;
	/* A token can be revoked before its time. */
	if (reply->status == HTTP_UNAUTHORIZED && !call->bearer && forge->expires_at) {
		text_set(&forge->token, NULL);
		if (exchange_until_accepted(forge, call, err) < 0)
			return -1;
	}
	if (reply->status == HTTP_NOT_MODIFIED && call->etag)
		return 0;
	if (reply->status / 100 != 2)
		return explain(forge, call, err);
	call->result = parse_body(reply);
	if (reply->body.size > 0 && !call->result) {
		error_set(err, FAULT_TRANSIENT, "the answer of %s is not JSON", forge->config.api);
		return error_hint(err, "check that this is the base URL of the forge's API");
	}
	return 0;
}

void call_release(struct call *call)
{
	http_reply_release(&call->reply);
	json_decref(take(call->result));
	free(take(call->moved_to));
}

bool call_reply_mentions(const struct call *call, const char *words)
{
	return strcasestr(buffer_text(&call->reply.body), words) != NULL;
}
