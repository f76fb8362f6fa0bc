/*
 * Shares: links that let an outsider into one private stack for a while.
 *
 * One file holds a hash of each link's secret, and the secret that signs passes (identity/pass.h).
 * A share is only stored here. routes/front/passes.h decides whether it still holds.
 */
#pragma once

#include "base/json.h"

struct share {
	char *id; /* public */
	char *hash;
	char *stack, *incarnation;
	char *actor;	  /* who made it */
	char *key_id;	  /* the API key that it ends with, or NULL */
	char *delegation; /* the id of the one that a person's share ends with, or NULL */
	int64_t created, expires;
};

struct shares {
	char *path;
	char *signing_secret;
	struct map by_id; /* id -> struct share */
	bool has_file;
	bool is_stale; /* the file has a share that has been dropped */
};

/* Without the file it is empty, and shares_save() makes the file. */
int shares_open(const char *path, struct shares **out, struct error *err);
void shares_free(struct shares *shares);
DEFINE_OWNED(shares)
int shares_save(struct shares *shares, struct error *err);

/* Makes a share with only its id, hash and time, and gives the caller the secret. */
struct share *share_new(char **secret);
void share_free(struct share *share);
DEFINE_OWNED(share)
/* {id, actor, created, expires} */
json_t *share_to_json(const struct share *share);

/* Stores the share, and takes it if that succeeds. */
int shares_add(struct shares *shares, struct share *share, struct error *err);
/* Frees the share with that id. Until the next shares_save(), a restart would bring it back. */
void shares_drop(struct shares *shares, const char *id);
/*
 * Drops the share so that no restart brings it back. If the file cannot be written, as on a full
 * disk, it is removed until the next shares_save().
 */
int shares_revoke(struct shares *shares, const char *id, struct error *err);
/* NULL if no share has that secret. */
const struct share *shares_by_secret(const struct shares *shares, const char *secret);
