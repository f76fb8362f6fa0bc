/* API keys, and trading one for a token. */
#include "routes/key_changes.h"

#include "base/clock.h"
#include "routes/handlers.h"

enum { TOKEN_DEFAULT_S = 15 * 60, TOKEN_MAX_S = 60 * 60 };

int post_install(const struct request *request, struct error *err)
{
	const struct keyring *keyring = request->daemon->keyring;
	const struct api_key *key = NULL;
	const char *secret = NULL;
	owned(char) token = NULL;
	int64_t ttl_s = TOKEN_DEFAULT_S;

	if (request_need_text(request, "key", &secret, err) < 0 ||
	    keyring_by_secret(keyring, secret, &key, err) < 0 ||
	    request_allow_duration(request, "ttl", TOKEN_MAX_S, &ttl_s, err) < 0)
		return -1;

	int64_t expires = clock_now() + ttl_s;

	if (keyring_issue(keyring, key, expires, &token, err) < 0)
		return -1;
	reply_result(&request->reply, json_pack("{ss so so}", "token", token, "expires",
						json_moment(expires), "key", api_key_to_json(key)));
	return 0;
}

int get_keys(const struct request *request, struct error *err UNUSED)
{
	json_t *keys = json_array();

	list_each (entry, &request->daemon->keyring->keys)
		json_array_append_new(keys, api_key_to_json(entry->value));
	reply_result(&request->reply, json_pack("{so}", "keys", keys));
	return 0;
}

int post_key(const struct request *request, struct error *err)
{
	scoped(strings) parents = { 0 };
	struct key_request key = { .actor = request->actor, .parents = &parents };
	json_t *created = NULL;

	if (request_need_text(request, "name", &key.name, err) < 0 ||
	    request_allow_flag(request, "admin", &key.admin, err) < 0 ||
	    request_allow_strings(request, "parents", &parents, err) < 0 ||
	    keys_create(request->daemon, &key, &created, err) < 0)
		return -1;
	reply_result(&request->reply, created);
	return 0;
}

int delete_key(const struct request *request, struct error *err)
{
	if (keys_revoke(request->daemon, request->parameter, request->actor, err) < 0)
		return -1;
	reply_result(&request->reply, json_object());
	return 0;
}
