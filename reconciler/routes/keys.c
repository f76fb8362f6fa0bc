/* API keys, and trading one for a token. */
#include "routes/key_changes.h"

#include "base/clock.h"
#include "routes/handlers.h"

enum { TOKEN_DEFAULT_S = 15 * 60, TOKEN_MAX_S = 60 * 60 };

int post_install(const struct call *call, struct error *err)
{
	const struct keyring *keyring = call->parts->keyring;
	const struct api_key *key = NULL;
	const char *secret = NULL;
	owned(char) token = NULL;
	int64_t ttl_s = TOKEN_DEFAULT_S;

	if (call_need_text(call, "key", &secret, err) < 0 ||
	    keyring_by_secret(keyring, secret, &key, err) < 0 ||
	    call_allow_duration(call, "ttl", TOKEN_MAX_S, &ttl_s, err) < 0)
		return -1;

	int64_t expires = clock_now() + ttl_s;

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

int post_key(const struct call *call, struct error *err)
{
	scoped(strings) parents = { 0 };
	struct key_request key = { .actor = call->actor, .parents = &parents };
	json_t *created = NULL;

	if (call_need_text(call, "name", &key.name, err) < 0 ||
	    call_allow_flag(call, "admin", &key.admin, err) < 0 ||
	    call_allow_strings(call, "parents", &parents, err) < 0 ||
	    keys_create(call->parts, &key, &created, err) < 0)
		return -1;
	reply_result(&call->reply, created);
	return 0;
}

int delete_key(const struct call *call, struct error *err)
{
	if (keys_revoke(call->parts, call->parameter, call->actor, err) < 0)
		return -1;
	reply_result(&call->reply, json_object());
	return 0;
}
