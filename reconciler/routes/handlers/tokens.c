/* The routes that mint and verify tokens with the JWT root of a running stack. */
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "identity/jwt.h"
#include "routes/handlers.h"
#include "scheduler/preconditions.h"
#include "spec/fields/quantity.h"

#define DEFAULT_TTL "1h"

enum { SUBJECT_MAX = 255, ID_BYTES = 12 };

static int find_root(const struct route_parts *parts, const char *stack,
		     const struct record **record, char **root, struct error *err)
{
	if (require_running_record(parts->ledger, stack, record, err) < 0)
		return -1;
	if (node_jwt_root(parts->node, *record, root, err) == 0)
		return 0;
	if (err->kind != FAULT_MISSING)
		return -1;
	error_set(err, FAULT_TRANSIENT, "stack '%s' has no JWT root yet", stack);
	return error_hint(err, "'paddock sync %s' waits for it, or tells what is wrong", stack);
}

/* There is no `aud`: stock libraries refuse a token with one unless told to expect it. */
static int make_claims(const struct record *record, const char *subject, const char *ttl,
		       json_t **claims, struct error *err)
{
	owned(char) id = random_hex(ID_BYTES);
	int64_t now = clock_now(), ttl_s = 0;

	if (!*subject || strlen(subject) > SUBJECT_MAX)
		return error_set(err, FAULT_USAGE, "a subject takes 1 to %d bytes", SUBJECT_MAX);
	if (duration_parse(ttl, &ttl_s, err) < 0) {
		err->kind = FAULT_USAGE;
		return error_wrap(err, "bad ttl");
	}
	if (ttl_s == 0)
		return error_set(err, FAULT_USAGE, "a token's ttl is at least 1s");

	int64_t expires = record->expires ? MIN(now + ttl_s, record->expires) : now + ttl_s;

	*claims = json_pack("{ss so sI sI ss}", "iss", record->name, "sub", json_text(subject),
			    "iat", (json_int_t)now, "exp", (json_int_t)expires, "jti", id);
	return 0;
}

static int record_mint(const struct route_parts *parts, const struct record *record,
		       const char *actor, const json_t *claims, struct error *err)
{
	owned(action) action = action_new(ACTION_MINT, record->name, actor,
					  record->release->revision);
	owned(char) subject = text_one_line(json_get_text(claims, "sub"));
	owned(char) expires = clock_format(json_get_number(claims, "exp"));

	action->why = text_format("A token with id %s for '%s', valid until %s.",
				  json_get_text(claims, "jti"), subject, expires);
	ledger_apply(parts->ledger, action);
	loop_wake(parts->loop);
	return ledger_flush(parts->ledger, err);
}

/* The token is handed out only once its minting is durably recorded. */
int post_token(const struct call *call, struct error *err)
{
	const char *subject = call->actor, *ttl = DEFAULT_TTL;
	const struct record *record = NULL;
	owned(char) root = NULL;
	owned(json) claims = NULL;
	owned(char) token = NULL;

	if (json_allow_text(call->body, "subject", &subject, err) < 0 ||
	    json_allow_text(call->body, "ttl", &ttl, err) < 0 ||
	    find_root(call->parts, call->parameter, &record, &root, err) < 0 ||
	    make_claims(record, subject, ttl, &claims, err) < 0 ||
	    jwt_issue(claims, root, &token, err) < 0 ||
	    record_mint(call->parts, record, call->actor, claims, err) < 0)
		return -1;
	reply_result(&call->reply,
		     json_pack("{ss so sO}", "token", token, "expires",
			       json_moment(json_get_number(claims, "exp")), "claims", claims));
	return 0;
}

int post_token_verify(const struct call *call, struct error *err)
{
	const struct record *record = NULL;
	const char *token = NULL;
	owned(char) root = NULL;
	json_t *claims = NULL;

	if (json_need_text(call->body, "token", &token, err) < 0 ||
	    find_root(call->parts, call->parameter, &record, &root, err) < 0)
		return -1;

	const struct jwt_requirements required = {
		.key = root, .issuer = record->name, .audience = record->name, .now = clock_now()
	};

	if (jwt_accept(token, &required, &claims, err) < 0)
		return -1;
	reply_result(&call->reply, claims);
	return 0;
}
