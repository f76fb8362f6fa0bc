/*
 * The routes that create, list and revoke API keys, and that trade a key for a token. Each change
 * is recorded in the audit trail, without the key's secret or its hash.
 */
#include "base/clock.h"
#include "base/text.h"
#include "routes/handlers.h"
#include "spec/fields/name.h"

enum { TOKEN_DEFAULT_S = 15 * 60, TOKEN_MAX_S = 60 * 60, KEY_MAX_S = 3650 * 24 * 60 * 60 };

struct new_key {
	const char *name;
	const char *actor;
	const struct rights *rights;
	int64_t expires; /* a moment; 0 is never */
};

/* A change of the keyring whose start has been recorded, and whose end has not. */
struct key_change {
	const struct route_parts *parts;
	struct action *action;
	struct pairs trailers;
	uint64_t operation;
};

static void key_change_release(struct key_change *change)
{
	action_free(change->action);
	pairs_release(&change->trailers);
}

/* Records the start durably. Takes `why`. */
static int begin(struct key_change *change, const char *name, const char *actor, char *why,
		 struct error *err)
{
	struct ledger *ledger = change->parts->ledger;

	change->action = action_new(ACTION_KEY, NULL, actor, NULL);
	change->action->why = why;
	pairs_set(&change->trailers, "Paddock-Key", name);
	change->operation = ledger_begin(ledger, change->action, &change->trailers);
	return ledger_flush(ledger, err);
}

/* Returns `result`. The next pass of the loop flushes the ledger, or reports why it cannot. */
static int end(const struct key_change *change, int result, const struct error *err)
{
	const struct outcome outcome = { .result = result < 0 ? RESULT_FAILED : RESULT_OK,
					 .summary = result < 0 ? err->text : change->action->why };

	ledger_end(change->parts->ledger, change->operation, change->action, &outcome,
		   &change->trailers);
	loop_wake(change->parts->loop);
	return result;
}

static int check(const struct keyring *keyring, const struct new_key *key, struct error *err)
{
	if (name_check(key->name, err) < 0)
		return -1;
	list_each (parent, &key->rights->parents)
		if (name_check(*parent, err) < 0)
			return error_wrap(err, "bad parent");
	list_each (workflow, &key->rights->workflows)
		if (name_check(*workflow, err) < 0)
			return error_wrap(err, "bad workflow");
	if (!map_get(&keyring->keys, key->name))
		return 0;
	error_set(err, FAULT_INPUT, "there is already a key '%s'", key->name);
	return error_hint(err, "choose another name, or revoke that one");
}

static char *describe(const struct new_key *key)
{
	owned(char) rights = rights_describe(key->rights);
	owned(char) until = key->expires ? clock_format(key->expires) : NULL;

	return text_format("create key '%s', %s%s%s", key->name, rights, until ? ", until " : "",
			   until ? until : "");
}

/* Gives api_key_to_json(), with the secret under "key". */
static int create_key(const struct route_parts *parts, const struct new_key *key, json_t **out,
		      struct error *err)
{
	scoped(key_change) change = { parts };
	owned(char) secret = NULL;

	if (check(parts->keyring, key, err) < 0)
		return -1;

	int result = begin(&change, key->name, key->actor, describe(key), err);

	if (result == 0)
		result = keyring_add(parts->keyring, key->name, key->rights, key->expires, &secret,
				     err);
	if (end(&change, result, err) < 0)
		return -1;
	*out = api_key_to_json(map_get(&parts->keyring->keys, key->name));
	json_object_set_new(*out, "key", json_text(secret));
	return 0;
}

/* A revocation takes effect even while the trail cannot be written. */
static int revoke_key(const struct route_parts *parts, const char *name, const char *actor,
		      struct error *err)
{
	scoped(key_change) change = { parts };
	scoped(error) recorded_later = { 0 };

	if (!map_get(&parts->keyring->keys, name))
		return error_set(err, FAULT_MISSING, "there is no key '%s'", name);
	begin(&change, name, actor, text_format("revoke key '%s'", name), &recorded_later);
	return end(&change, keyring_remove(parts->keyring, name, err), err);
}

int post_install(const struct call *call, struct error *err)
{
	const struct keyring *keyring = call->parts->keyring;
	const struct api_key *key = NULL;
	const char *secret = NULL;
	owned(char) token = NULL;
	int64_t ttl_s = TOKEN_DEFAULT_S;

	if (json_need_text(call->body, "key", &secret, err) < 0 ||
	    keyring_by_secret(keyring, secret, &key, err) < 0 ||
	    call_allow_duration(call, "ttl", TOKEN_MAX_S, &ttl_s, err) < 0)
		return -1;

	int64_t expires = clock_now() + ttl_s;

	if (key->expires)
		expires = MIN(expires, key->expires);
	if (keyring_issue(keyring, key, expires, &token, err) < 0)
		return -1;
	reply_result(&call->reply, json_pack("{ss so so}", "token", token, "expires",
					     json_moment(expires), "key", api_key_to_json(key)));
	return 0;
}

int get_keys(const struct call *call, struct error *err UNUSED)
{
	json_t *keys = json_array();

	list_each (entry, &call->parts->keyring->keys)
		json_array_append_new(keys, api_key_to_json(entry->value));
	reply_result(&call->reply, json_pack("{so}", "keys", keys));
	return 0;
}

/* Checks the types of the members first, since rights_from_json() ignores one of another type. */
static int read_rights(const struct call *call, struct rights *rights, struct error *err)
{
	scoped(strings) names = { 0 };
	const char *role = NULL;
	bool admin = false;

	if (json_allow_text(call->body, "role", &role, err) < 0 ||
	    json_allow_flag(call->body, "admin", &admin, err) < 0 ||
	    json_allow_strings(call->body, "parents", &names, err) < 0 ||
	    json_allow_strings(call->body, "workflows", &names, err) < 0)
		return -1;
	return rights_from_json(call->body, rights, err);
}

/* A key that expires must not outlast itself in one that it makes. */
static int read_expiry(const struct call *call, int64_t *expires, struct error *err)
{
	int64_t own = call->caller->expires, lifetime_s = 0;

	if (call_allow_duration(call, "expires", KEY_MAX_S, &lifetime_s, err) < 0)
		return -1;
	*expires = lifetime_s ? clock_now() + lifetime_s : own;
	if (!own || *expires <= own)
		return 0;

	owned(char) when = clock_format(own);

	return error_set(err, FAULT_DENIED,
			 "this key expires at %s, and can make none that lasts longer", when);
}

int post_key(const struct call *call, struct error *err)
{
	scoped(rights) rights = { 0 };
	struct new_key key = { .actor = call->actor, .rights = &rights };
	json_t *created = NULL;

	if (json_need_text(call->body, "name", &key.name, err) < 0 ||
	    read_rights(call, &rights, err) < 0 || read_expiry(call, &key.expires, err) < 0 ||
	    create_key(call->parts, &key, &created, err) < 0)
		return -1;
	reply_result(&call->reply, created);
	return 0;
}

int delete_key(const struct call *call, struct error *err)
{
	if (revoke_key(call->parts, call->parameter, call->actor, err) < 0)
		return -1;
	reply_result(&call->reply, json_object());
	return 0;
}
