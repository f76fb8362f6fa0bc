#include "routes/signin/sign_ins.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "model/layout.h"
#include "routes/signin/admin_accounts.h"
#include "routes/signin/delegation.h"
#include "routes/signin/oauth_logins.h"
#include "routes/signin/rechecks.h"
#include "spec/host/console_check.h"

#define USER_PREFIX "user:"
#define LINK_PREFIX "link:"

enum { SESSION_LIFETIME_S = 12 * 60 * 60 };

struct sign_ins {
	struct loop *loop;
	const struct setup *setup;
	struct ledger *ledger;
	const struct keyring *keyring;
	struct session_store store;
	struct admin_accounts admins;
	struct rechecks *rechecks;
	struct oauth_logins *logins;
};

static int check_key(const struct sign_ins *sign_ins, const char *key_id, struct error *err)
{
	const struct api_key *key = NULL;

	if (!key_id || keyring_by_id(sign_ins->keyring, key_id, &key, err) == 0)
		return 0;
	return error_set(err, FAULT_DENIED, "the API key that made the link has ended");
}

static int find_end(const struct sign_ins *sign_ins, const struct session *session,
		    struct error *err)
{
	const char *client_id = sign_ins->setup->config->console.oauth.client_id;

	if (!session)
		return error_set(err, FAULT_DENIED, "it has expired, or is of another host");
	if (session->ended)
		return error_set(err, FAULT_DENIED, "%s", session->ended);
	if (!session_is_live(session))
		return error_set(err, FAULT_DENIED, "it has expired");
	if (session->login && !text_equal(session->client_id, client_id))
		return error_set(err, FAULT_DENIED, "the host's 'console.oauth' has changed");
	return check_key(sign_ins, session->key_id, err);
}

static int require_open(const struct sign_ins *sign_ins, const struct session *session,
			struct error *err)
{
	if (find_end(sign_ins, session, err) == 0)
		return 0;
	error_wrap(err, "the session has ended");
	return error_hint(err, "sign in again");
}

static bool is_open(const struct sign_ins *sign_ins, const struct session *session)
{
	scoped(error) reason = { 0 };

	return find_end(sign_ins, session, &reason) == 0;
}

static enum person_role role_of(const struct sign_ins *sign_ins, const struct session *session)
{
	if (session->login &&
	    admin_accounts_admit(&sign_ins->admins, session->login, session->user_id))
		return PERSON_ADMIN;
	return session->role;
}

static int bind_admin(struct sign_ins *sign_ins, const struct session *session, struct error *err)
{
	if (!session->login)
		return 0;
	return admin_accounts_bind(&sign_ins->admins, session->login, session->user_id, err);
}

int sign_ins_by_token(const struct sign_ins *sign_ins, const char *token,
		      const struct session **session, struct error *err)
{
	*session = session_store_by_token(&sign_ins->store, token);
	return require_open(sign_ins, *session, err);
}

int sign_ins_confirm(struct sign_ins *sign_ins, const char *session_id, struct error *err)
{
	struct session *session = session_store_by_id(&sign_ins->store, session_id);

	if (require_open(sign_ins, session, err) < 0)
		return -1;
	if (!rechecks_use(sign_ins->rechecks, session)) {
		error_set(err, FAULT_TRANSIENT,
			  "the forge has not confirmed that '%s' still has access", session->login);
		return error_hint(err, "the session works again once the forge answers");
	}
	/* The login may have been added to `console.admins` since the sign-in. */
	return role_of(sign_ins, session) == PERSON_ADMIN ? bind_admin(sign_ins, session, err) : 0;
}

void sign_ins_await(struct sign_ins *sign_ins, const char *session_id, struct reply reply)
{
	struct session *session = session_store_by_id(&sign_ins->store, session_id);

	rechecks_await(sign_ins->rechecks, is_open(sign_ins, session) ? session : NULL, reply);
}

enum person_role sign_ins_role(const struct sign_ins *sign_ins, const char *session_id)
{
	const struct session *session = session_store_by_id(&sign_ins->store, session_id);

	return is_open(sign_ins, session) ? role_of(sign_ins, session) : PERSON_NONE;
}

const char *sign_ins_key_id(const struct sign_ins *sign_ins, const char *session_id)
{
	const struct session *session = session_store_by_id(&sign_ins->store, session_id);

	return session ? session->key_id : NULL;
}

int sign_ins_delegate(struct sign_ins *sign_ins, const char *session_id, int64_t until, char **id,
		      struct error *err)
{
	const struct session *session = session_store_by_id(&sign_ins->store, session_id);

	if (require_open(sign_ins, session, err) < 0)
		return -1;
	return delegation_obtain(&sign_ins->store, session, until, id, err);
}

void sign_ins_recheck(struct sign_ins *sign_ins)
{
	rechecks_hurry(sign_ins->rechecks);
}

static json_t *describe(const struct sign_ins *sign_ins, const struct session *session)
{
	return json_pack("{so so ss so}", "actor", json_text(session->actor), "login",
			 json_text(session->login), "role",
			 person_role_name(role_of(sign_ins, session)), "expires",
			 json_moment(session->expires));
}

json_t *sign_ins_describe(const struct sign_ins *sign_ins, const char *session_id)
{
	json_t *json = describe(sign_ins, session_store_by_id(&sign_ins->store, session_id));

	json_object_update_new(json, json_pack("{ss ss sb}", "host", sign_ins->setup->settings.host,
					       "version", PADDOCK_VERSION, "has_front",
					       sign_ins->setup->config->front.on));
	return json;
}

json_t *sign_ins_list(const struct sign_ins *sign_ins)
{
	json_t *list = json_array();

	list_each (session, &sign_ins->store.sessions) {
		if (!is_open(sign_ins, session) || session->is_delegation)
			continue;

		json_t *json = describe(sign_ins, session);

		json_object_set_new(json, "created", json_moment(session->created));
		json_array_append_new(list, json);
	}
	return list;
}

/* Takes `why`. The next pass of the loop flushes the ledger, if the caller does not. */
static void record(struct sign_ins *sign_ins, const char *actor, char *why,
		   const struct pairs *trailers)
{
	owned(action) action = action_new(ACTION_SIGNIN, NULL, actor, NULL);

	action->why = why;
	ledger_log(sign_ins->ledger, action, RESULT_OK, trailers);
	loop_wake(sign_ins->loop);
}

/* For what gives someone a role, and so must be on the disk before it happens. */
static int commit(struct sign_ins *sign_ins, const char *actor, const char *why,
		  const struct pairs *trailers, struct error *err)
{
	/* While the trail cannot be written, tries must not pile up as commits. */
	if (ledger_flush(sign_ins->ledger, err) < 0)
		return -1;
	record(sign_ins, actor, text_copy(why), trailers);
	return ledger_flush(sign_ins->ledger, err);
}

static int commit_sign_in(struct sign_ins *sign_ins, const struct session *session,
			  struct error *err)
{
	const char *role = person_role_name(role_of(sign_ins, session));
	owned(char) why = text_format("as %s, %s", role,
				      session->login ? "through the forge" : "with a link");
	scoped(pairs) trailers = { 0 };

	pairs_set(&trailers, "Paddock-Role", role);
	if (session->login)
		pairs_setf(&trailers, "Paddock-User-Id", "%" PRId64, session->user_id);
	return commit(sign_ins, session->actor, why, &trailers, err);
}

static int commit_link(struct sign_ins *sign_ins, const struct link_order *order, struct error *err)
{
	const char *role = person_role_name(order->role);
	owned(char) until = clock_format(order->expires);
	owned(char) why = text_format("make a link for the role %s, until %s", role, until);
	scoped(pairs) trailers = { 0 };

	pairs_set(&trailers, "Paddock-Role", role);
	return commit(sign_ins, order->actor, why, &trailers, err);
}

/* `link` is the one that it uses up, or NULL. */
static int begin_session(struct sign_ins *sign_ins, struct session *session,
			 const struct sign_in_link *link, struct reply reply, struct error *err)
{
	struct session_store *store = &sign_ins->store;
	owned(char) token = NULL;

	session->created = clock_now();
	session->expires = session->created + SESSION_LIFETIME_S;
	if (session_store_check_room(store, err) < 0)
		return -1;
	if (bind_admin(sign_ins, session, err) < 0 || commit_sign_in(sign_ins, session, err) < 0 ||
	    session_store_add(store, session, link, &token, err) < 0) {
		err->kind = FAULT_TRANSIENT;
		return error_wrap(err, "the sign-in cannot be recorded");
	}

	json_t *result = sign_ins_describe(sign_ins, session_store_by_token(store, token)->id);

	json_object_set_new(result, "token", json_text(token));
	reply_result(&reply, result);
	return 0;
}

int sign_ins_make_link(struct sign_ins *sign_ins, const struct link_order *order, char **url,
		       struct error *err)
{
	owned(char) actor = text_format(LINK_PREFIX "%s", order->actor);
	const struct sign_in_link link = { .actor = actor,
					   .key_id = (char *)order->key_id,
					   .role = order->role,
					   .expires = order->expires };
	owned(char) console = NULL;
	owned(char) code = NULL;

	if (console_require_url(sign_ins->setup->config, &console, err) < 0 ||
	    session_store_check_link_room(&sign_ins->store, err) < 0)
		return -1;
	if (commit_link(sign_ins, order, err) < 0 ||
	    session_store_add_link(&sign_ins->store, &link, &code, err) < 0) {
		err->kind = FAULT_TRANSIENT;
		return error_wrap(err, "the link cannot be recorded");
	}
	/* A browser sends no fragment, so the code reaches no proxy's log. */
	*url = text_format("%s/sign-in#link=%s", console, code);
	return 0;
}

int sign_ins_use_link(struct sign_ins *sign_ins, const char *code, struct reply reply,
		      struct error *err)
{
	const struct sign_in_link *link = session_store_link(&sign_ins->store, code);

	if (!link)
		error_set(err, FAULT_DENIED, "this link has expired, or has been used");
	if (!link || check_key(sign_ins, link->key_id, err) < 0)
		return error_hint(err, "an administrator makes a new one with 'paddock console'");

	struct session session = { .actor = link->actor,
				   .role = link->role,
				   .key_id = link->key_id };

	return begin_session(sign_ins, &session, link, reply, err);
}

struct pending_sign_in {
	struct sign_ins *sign_ins;
	struct reply reply;
};

static int begin_for_person(const struct pending_sign_in *pending,
			    const struct forge_person *person, struct error *err)
{
	owned(char) actor = text_format(USER_PREFIX "%s", person->login);
	struct session session = {
		.actor = actor,
		.role = role_of_access(person->access),
		.login = person->login,
		.user_id = person->id,
		.client_id = pending->sign_ins->setup->config->console.oauth.client_id,
		.confirmed_ms = clock_monotonic_ms(),
	};

	if (reply_require_wanted(&pending->reply, err) < 0)
		return -1;
	return begin_session(pending->sign_ins, &session, NULL, pending->reply, err);
}

static void on_login(const struct forge_person *person, const struct error *failure, void *context)
{
	struct pending_sign_in *pending = context;
	scoped(error) err = { 0 };

	if (failure || begin_for_person(pending, person, &err) < 0)
		reply_error(&pending->reply, failure ? failure : &err);
	free(pending);
}

int sign_ins_use_code(struct sign_ins *sign_ins, const char *code, const char *verifier,
		      struct reply reply, struct error *err)
{
	struct pending_sign_in *pending = xalloc(sizeof(*pending));

	*pending = (struct pending_sign_in){ sign_ins, reply };
	if (oauth_logins_begin(sign_ins->logins, code, verifier, on_login, pending, err) == 0)
		return 0;
	free(pending);
	return -1;
}

int sign_ins_sign_out(struct sign_ins *sign_ins, const char *session_id, struct error *err)
{
	struct session *session = session_store_by_id(&sign_ins->store, session_id);

	if (require_open(sign_ins, session, err) < 0)
		return -1;
	session->ended = text_copy("it was signed out");
	loop_wake(sign_ins->loop);
	return session_store_save_ends(&sign_ins->store, err);
}

int sign_ins_revoke(struct sign_ins *sign_ins, const char *whom, const char *actor, size_t *count,
		    struct error *err)
{
	owned(char) target = text_format("%s%s", strchr(whom, ':') ? "" : USER_PREFIX, whom);

	*count = session_store_cancel_links(&sign_ins->store, target);
	list_each (session, &sign_ins->store.sessions) {
		if (!session_is_live(session) || strcasecmp(session->actor, target) != 0)
			continue;
		session->ended = text_copy("an administrator has revoked it");
		++*count;
	}
	/* The message does not repeat `whom`, which may be a token by mistake. */
	if (*count == 0) {
		error_set(err, FAULT_MISSING, "nobody of that name has a session or a link");
		return error_hint(err, "'paddock console --list' shows who is signed in");
	}
	record(sign_ins, actor, text_format("revoke the sessions of %s", target), NULL);
	return session_store_save_ends(&sign_ins->store, err);
}

/* A session that a change of the host's file has ended must not hold again if that is undone. */
static void store_ends(struct sign_ins *sign_ins)
{
	scoped(error) err = { 0 };
	bool has_ended = false;

	list_each (session, &sign_ins->store.sessions) {
		if (!session_is_live(session) || find_end(sign_ins, session, &err) == 0)
			continue;
		session->ended = text_copy(err.text);
		has_ended = true;
	}
	if (has_ended && session_store_save_ends(&sign_ins->store, &err) < 0)
		log_error(&err);
}

struct sign_ins *sign_ins_new(struct loop *loop, struct setup *setup, struct ledger *ledger,
			      const struct keyring *keyring)
{
	owned(char) path = layout_path(setup->data_dir, LAYOUT_SESSIONS);
	owned(char) admins_path = layout_path(setup->data_dir, LAYOUT_ADMINS);
	struct sign_ins *sign_ins = xalloc(sizeof(*sign_ins));

	*sign_ins = (struct sign_ins){ loop, setup, ledger, keyring };
	session_store_open(&sign_ins->store, path);
	store_ends(sign_ins);
	admin_accounts_open(&sign_ins->admins, admins_path, &setup->config->console.admins);
	sign_ins->rechecks = rechecks_new(loop, setup, &sign_ins->store);
	sign_ins->logins = oauth_logins_new(loop, setup);
	return sign_ins;
}

void sign_ins_free(struct sign_ins *sign_ins)
{
	oauth_logins_free(sign_ins->logins);
	rechecks_free(sign_ins->rechecks);
	admin_accounts_release(&sign_ins->admins);
	session_store_release(&sign_ins->store);
	free(sign_ins);
}
