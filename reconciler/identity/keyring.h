/*
 * API keys, and the Bearer tokens that they are traded for.
 *
 * One file holds a hash of each key and the secret that signs tokens. A token
 * only names its key, so what it may do, and whether it still may, is always
 * looked up here.
 */
#pragma once

#include "identity/rights.h"

#define API_KEY_PREFIX "paddock_"
/* A stack's tokens have its name as their issuer, and no name has a dot. */
#define API_TOKEN_ISSUER "paddock.api"

struct api_key {
	char *name;
	char *id; /* public; tells it from an earlier key of that name */
	char *hash;
	struct rights rights;
	int64_t created;
	int64_t expires; /* a moment; 0 is never */
};

struct keyring {
	char *path;
	char *signing_secret;
	struct map keys; /* name -> struct api_key */
};

/* Without the file it is empty, and the first change makes the file. */
int keyring_open(const char *path, struct keyring **out, struct error *err);
void keyring_free(struct keyring *keyring);
DEFINE_OWNED(keyring)

/* Stores a key under a name that is free, and gives the caller the only copy of its secret. */
int keyring_add(struct keyring *keyring, const char *name, const struct rights *rights,
		int64_t expires, char **secret, struct error *err);
/* If the file cannot be written, the key is still refused until the next keyring_open(). */
int keyring_remove(struct keyring *keyring, const char *name, struct error *err);

/*
 * These give a key that lasts until the next change, and refuse one that has expired. Any failure
 * is FAULT_DENIED.
 */
int keyring_by_secret(const struct keyring *keyring, const char *secret, const struct api_key **key,
		      struct error *err);
int keyring_by_token(const struct keyring *keyring, const char *token, const struct api_key **key,
		     struct error *err);
int keyring_by_id(const struct keyring *keyring, const char *id, const struct api_key **key,
		  struct error *err);

/* The caller frees the token. */
int keyring_issue(const struct keyring *keyring, const struct api_key *key, int64_t expires,
		  char **token, struct error *err);

bool api_key_has_expired(const struct api_key *key);
/* Gives every member but the hash. */
json_t *api_key_to_json(const struct api_key *key);
