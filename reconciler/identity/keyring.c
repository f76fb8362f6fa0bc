#include "identity/keyring.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "identity/jwt.h"

/*
 * The file has version 2 only while it has a viewer or a key that expires. A release that knows
 * only version 1 then refuses it, and does not take those keys for lasting ones of agents.
 */
enum { FIRST_VERSION = 1, VERSION = 2 };
enum { SECRET_BYTES = 32, ID_BYTES = 8, FILE_MAX = 16 << 20 };

static void api_key_free(struct api_key *key)
{
	if (!key)
		return;
	free(key->name);
	free(key->id);
	free(key->hash);
	rights_release(&key->rights);
	free(key);
}

DEFINE_OWNED(api_key)

bool api_key_has_expired(const struct api_key *key)
{
	return key->expires && clock_now() >= key->expires;
}

json_t *api_key_to_json(const struct api_key *key)
{
	json_t *json = json_pack("{ss ss}", "name", key->name, "id", key->id);

	rights_add_to_json(&key->rights, json);
	json_object_set_new(json, "created", json_moment(key->created));
	json_object_set_new(json, "expires", json_moment(key->expires));
	return json;
}

static int load_key(struct keyring *keyring, const json_t *json, struct error *err)
{
	owned(api_key) key = xalloc(sizeof(*key));
	const char *name = json_get_text(json, "name");

	key->name = text_copy(name);
	key->id = text_copy(json_get_text(json, "id"));
	key->hash = text_copy(json_get_text(json, "sha256"));
	key->created = json_get_moment(json, "created");
	key->expires = json_get_moment(json, "expires");
	if (rights_from_json(json, &key->rights, err) < 0)
		return -1;
	if (!key->expires && json_get_text(json, "expires"))
		return error_set(err, FAULT_INPUT, "a key's expiry is not a time");
	if (!name || !text_is_hex(key->id) || !text_is_hex(key->hash))
		return error_set(err, FAULT_INPUT, "a key lacks its name, id or hash");
	api_key_free(map_put(&keyring->keys, name, take(key)));
	return 0;
}

static int load(struct keyring *keyring, struct error *err)
{
	scoped(buffer) text = { 0 };
	owned(json) json = NULL;

	if (file_read(keyring->path, FILE_MAX, &text, err) < 0 ||
	    json_parse(text.data, text.size, &json, err) < 0 ||
	    json_check_version(json, VERSION, err) < 0)
		return -1;
	keyring->signing_secret = text_copy(json_get_text(json, "signing_secret"));
	if (!text_is_hex(keyring->signing_secret))
		return error_set(err, FAULT_INPUT, "it has no signing secret");

	const json_t *keys = json_object_get(json, "keys");

	json_each (key, keys)
		if (load_key(keyring, key, err) < 0)
			return -1;
	return 0;
}

int keyring_open(const char *path, struct keyring **out, struct error *err)
{
	owned(keyring) keyring = xalloc(sizeof(*keyring));

	keyring->path = text_copy(path);
	if (!file_exists(path))
		keyring->signing_secret = random_hex(SECRET_BYTES);
	else if (load(keyring, err) < 0)
		return error_wrap(err, "cannot read the API keys in '%s'", path);
	*out = take(keyring);
	return 0;
}

void keyring_free(struct keyring *keyring)
{
	if (!keyring)
		return;
	map_release_with(&keyring->keys, api_key_free);
	free(keyring->signing_secret);
	free(keyring->path);
	free(keyring);
}

static int save(const struct keyring *keyring, struct error *err)
{
	owned(json) json = json_pack("{si ss s[]}", "version", FIRST_VERSION, "signing_secret",
				     keyring->signing_secret, "keys");

	list_each (entry, &keyring->keys) {
		const struct api_key *key = entry->value;
		json_t *stored = api_key_to_json(key);

		json_object_set_new(stored, "sha256", json_text(key->hash));
		json_array_append_new(json_object_get(json, "keys"), stored);
		if (key->expires || key->rights.role == ROLE_VIEWER)
			json_object_set_new(json, "version", json_integer(VERSION));
	}

	return json_write(keyring->path, json,
			  (struct file_options){ .mode = 0600, .durable = true }, err);
}

int keyring_add(struct keyring *keyring, const char *name, const struct rights *rights,
		int64_t expires, char **secret, struct error *err)
{
	owned(char) digits = random_hex(SECRET_BYTES);
	owned(char) made = text_format(API_KEY_PREFIX "%s", digits);
	struct api_key *key = xalloc(sizeof(*key));

	/* The secret is random, so a slow or salted hash would add nothing. */
	*key = (struct api_key){ .name = text_copy(name),
				 .id = random_hex(ID_BYTES),
				 .hash = digest_text(made),
				 .created = clock_now(),
				 .expires = expires };
	rights_copy(&key->rights, rights);
	map_put(&keyring->keys, name, key);
	if (save(keyring, err) < 0) {
		api_key_free(map_remove(&keyring->keys, name));
		return -1;
	}
	*secret = take(made);
	return 0;
}

int keyring_remove(struct keyring *keyring, const char *name, struct error *err)
{
	api_key_free(map_remove(&keyring->keys, name));
	if (save(keyring, err) < 0)
		return error_wrap(err, "the key is refused only until the reconciler restarts");
	return 0;
}

static int accept_key(const struct api_key *found, const struct api_key **key, struct error *err)
{
	if (!api_key_has_expired(found)) {
		*key = found;
		return 0;
	}

	owned(char) when = clock_format(found->expires);

	error_set(err, FAULT_DENIED, "key '%s' expired at %s", found->name, when);
	return error_hint(err, "ask an administrator for a new one");
}

/* Hashes are compared, so the time that the comparison takes reveals nothing of the secret. */
int keyring_by_secret(const struct keyring *keyring, const char *secret, const struct api_key **key,
		      struct error *err)
{
	owned(char) hash = digest_text(secret);

	list_each (entry, &keyring->keys)
		if (text_equal(((struct api_key *)entry->value)->hash, hash))
			return accept_key(entry->value, key, err);
	return error_set(err, FAULT_DENIED, "the API key is unknown here, or has been revoked");
}

int keyring_by_id(const struct keyring *keyring, const char *id, const struct api_key **key,
		  struct error *err)
{
	list_each (entry, &keyring->keys)
		if (text_equal(((struct api_key *)entry->value)->id, id))
			return accept_key(entry->value, key, err);
	return error_set(err, FAULT_DENIED, "the token's key has been revoked");
}

int keyring_by_token(const struct keyring *keyring, const char *token, const struct api_key **key,
		     struct error *err)
{
	const struct jwt_requirements required = { .key = keyring->signing_secret,
						   .issuer = API_TOKEN_ISSUER,
						   .audience = API_TOKEN_ISSUER,
						   .now = clock_now() };
	owned(json) claims = NULL;

	if (text_after(token, API_KEY_PREFIX)) {
		error_set(err, FAULT_DENIED, "this is an API key, not a token");
		return error_hint(err, "trade it for one with POST /v1/install");
	}
	if (jwt_accept(token, &required, &claims, err) < 0)
		return -1;
	return keyring_by_id(keyring, json_get_text(claims, "sub"), key, err);
}

int keyring_issue(const struct keyring *keyring, const struct api_key *key, int64_t expires,
		  char **token, struct error *err)
{
	owned(json) claims = json_pack("{ss ss sI sI}", "iss", API_TOKEN_ISSUER, "sub", key->id,
				       "iat", (json_int_t)clock_now(), "exp", (json_int_t)expires);

	return jwt_issue(claims, keyring->signing_secret, token, err);
}
