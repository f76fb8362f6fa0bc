/* The routes by which people sign in and out, and by which administrators see to their sessions. */
#include "base/clock.h"
#include "base/text.h"
#include "forge/table.h"
#include "routes/handlers.h"
#include "routes/signin/oauth_logins.h"
#include "routes/signin/sign_ins.h"

enum { LINK_DEFAULT_S = 10 * 60, LINK_MAX_S = 60 * 60 };

int get_sign_in(const struct call *call, struct error *err UNUSED)
{
	const struct setup *setup = call->parts->setup;
	owned(char) url = oauth_authorize_url(setup);
	const char *forge = url ? forge_access_of(&setup->config->forge)->name : NULL;

	reply_result(&call->reply, json_pack("{so so}", "forge", json_text(forge), "authorize_url",
					     json_text(url)));
	return 0;
}

int post_sign_in_link(const struct call *call, struct error *err)
{
	const struct caller *caller = call->caller;
	struct link_order order = { caller->actor, caller->key_id, PERSON_ADMIN };
	int64_t ttl_s = LINK_DEFAULT_S;
	const char *role = NULL;
	owned(char) url = NULL;

	if (json_allow_text(call->body, "role", &role, err) < 0 ||
	    (role && person_role_from_name(role, &order.role, err) < 0) ||
	    call_allow_duration(call, "ttl", LINK_MAX_S, &ttl_s, err) < 0)
		return -1;
	order.expires = clock_now() + ttl_s;
	if (caller->expires)
		order.expires = MIN(order.expires, caller->expires);
	if (sign_ins_make_link(call->parts->sign_ins, &order, &url, err) < 0)
		return -1;
	reply_result(&call->reply,
		     json_pack("{ss so}", "url", url, "expires", json_moment(order.expires)));
	return 0;
}

int post_session(const struct call *call, struct error *err)
{
	const char *link = NULL, *code = NULL, *verifier = NULL;

	if (json_allow_text(call->body, "link", &link, err) < 0 ||
	    json_allow_text(call->body, "code", &code, err) < 0 ||
	    json_allow_text(call->body, "verifier", &verifier, err) < 0)
		return -1;
	if (link && !code && !verifier)
		return sign_ins_use_link(call->parts->sign_ins, link, call->reply, err);
	if (!link && code && verifier)
		return sign_ins_use_code(call->parts->sign_ins, code, verifier, call->reply, err);
	return error_set(err, FAULT_USAGE, "the request needs 'link', or 'code' and 'verifier'");
}

static int require_person(const struct call *call, struct error *err)
{
	if (call->caller->session_id)
		return 0;
	return error_set(err, FAULT_DENIED, "only a person who has signed in has a session");
}

int get_session(const struct call *call, struct error *err)
{
	if (require_person(call, err) < 0)
		return -1;
	reply_result(&call->reply,
		     sign_ins_describe(call->parts->sign_ins, call->caller->session_id));
	return 0;
}

int delete_session(const struct call *call, struct error *err)
{
	if (require_person(call, err) < 0 ||
	    sign_ins_sign_out(call->parts->sign_ins, call->caller->session_id, err) < 0)
		return -1;
	reply_result(&call->reply, json_object());
	return 0;
}

int get_sessions(const struct call *call, struct error *err UNUSED)
{
	reply_result(&call->reply,
		     json_pack("{so}", "sessions", sign_ins_list(call->parts->sign_ins)));
	return 0;
}

int delete_sessions(const struct call *call, struct error *err)
{
	const char *whom = NULL;
	size_t count = 0;

	if (json_need_text(call->body, "actor", &whom, err) < 0 ||
	    sign_ins_revoke(call->parts->sign_ins, whom, call->actor, &count, err) < 0)
		return -1;
	reply_result(&call->reply, json_pack("{sI}", "revoked", (json_int_t)count));
	return 0;
}
