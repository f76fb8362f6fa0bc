#include "identity/shares.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"

enum { VERSION = 1, SECRET_BYTES = 32, ID_BYTES = 6 };

struct share *share_new(char **secret)
{
	struct share *share = xalloc(sizeof(*share));

	*secret = random_hex(SECRET_BYTES);
	/* The secret is random, so a slow or salted hash would add nothing. */
	*share = (struct share){ random_hex(ID_BYTES), digest_text(*secret),
				 .created = clock_now() };
	return share;
}

void share_free(struct share *share)
{
	if (!share)
		return;
	free(share->id);
	free(share->hash);
	free(share->stack);
	free(share->incarnation);
	free(share->actor);
	free(share->key_id);
	free(share->delegation);
	free(share);
}

json_t *share_to_json(const struct share *share)
{
	return json_pack("{ss so so so}", "id", share->id, "actor", json_text(share->actor),
			 "created", json_moment(share->created), "expires",
			 json_moment(share->expires));
}

static json_t *share_to_stored(const struct share *share)
{
	json_t *json = share_to_json(share);

	json_object_set_new(json, "sha256", json_text(share->hash));
	json_object_set_new(json, "stack", json_text(share->stack));
	json_object_set_new(json, "incarnation", json_text(share->incarnation));
	json_object_set_new(json, "key_id", json_text(share->key_id));
	json_object_set_new(json, "delegation", json_text(share->delegation));
	return json;
}

static int load_share(struct shares *shares, const json_t *json, struct error *err)
{
	struct share *share = xalloc(sizeof(*share));

	*share = (struct share){ .id = text_copy(json_get_text(json, "id")),
				 .hash = text_copy(json_get_text(json, "sha256")),
				 .stack = text_copy(json_get_text(json, "stack")),
				 .incarnation = text_copy(json_get_text(json, "incarnation")),
				 .actor = text_copy(json_get_text(json, "actor")),
				 .key_id = text_copy(json_get_text(json, "key_id")),
				 .delegation = text_copy(json_get_text(json, "delegation")),
				 .created = json_get_moment(json, "created"),
				 .expires = json_get_moment(json, "expires") };
	if (!text_is_hex(share->id) || !text_is_hex(share->hash) || !share->stack ||
	    !share->incarnation || !share->actor || !share->created || !share->expires) {
		share_free(share);
		return error_set(err, FAULT_INPUT, "a share is incomplete");
	}
	share_free(map_put(&shares->by_id, share->id, share));
	return 0;
}

static int load(struct shares *shares, struct error *err)
{
	owned(json) json = NULL;

	if (json_read(shares->path, &json, err) < 0 || json_check_version(json, VERSION, err) < 0)
		return -1;
	shares->signing_secret = text_copy(json_get_text(json, "signing_secret"));
	if (!text_is_hex(shares->signing_secret))
		return error_set(err, FAULT_INPUT, "it has no signing secret");
	json_each (share, json_object_get(json, "shares"))
		if (load_share(shares, share, err) < 0)
			return -1;
	return 0;
}

int shares_open(const char *path, struct shares **out, struct error *err)
{
	owned(shares) shares = xalloc(sizeof(*shares));

	shares->path = text_copy(path);
	shares->has_file = file_exists(path);
	if (!shares->has_file) {
		shares->signing_secret = random_hex(SECRET_BYTES);
	} else if (load(shares, err) < 0) {
		error_wrap(err, "cannot read the shares in '%s'", path);
		return error_hint(err,
				  "deleting that file ends every share link, and nothing else");
	}
	*out = take(shares);
	return 0;
}

void shares_free(struct shares *shares)
{
	if (!shares)
		return;
	map_release_with(&shares->by_id, share_free);
	free(shares->signing_secret);
	free(shares->path);
	free(shares);
}

int shares_save(struct shares *shares, struct error *err)
{
	owned(json) json = json_pack("{si ss s[]}", "version", VERSION, "signing_secret",
				     shares->signing_secret, "shares");

	list_each (entry, &shares->by_id)
		json_array_append_new(json_object_get(json, "shares"),
				      share_to_stored(entry->value));
	if (json_write(shares->path, json, (struct file_options){ .mode = 0600, .durable = true },
		       err) < 0)
		return -1;
	shares->has_file = true;
	shares->is_stale = false;
	return 0;
}

int shares_add(struct shares *shares, struct share *share, struct error *err)
{
	map_put(&shares->by_id, share->id, share);
	if (shares_save(shares, err) == 0)
		return 0;
	map_remove(&shares->by_id, share->id);
	return -1;
}

void shares_drop(struct shares *shares, const char *id)
{
	share_free(map_remove(&shares->by_id, id));
	shares->is_stale = true;
}

int shares_revoke(struct shares *shares, const char *id, struct error *err)
{
	owned(char) directory = path_parent(shares->path);
	scoped(error) unwritten = { 0 };

	shares_drop(shares, id);
	if (shares_save(shares, &unwritten) == 0)
		return 0;
	if (file_remove(shares->path, err) < 0 || directory_sync(directory, err) < 0)
		return error_wrap(err, "a restart of the reconciler may bring the share back");
	log_warning("a restart would now end every share: %s", unwritten.text);
	return 0;
}

/* Hashes are compared, so the time that the comparison takes reveals nothing of the secret. */
const struct share *shares_by_secret(const struct shares *shares, const char *secret)
{
	owned(char) hash = digest_text(secret);

	list_each (entry, &shares->by_id)
		if (text_equal(((struct share *)entry->value)->hash, hash))
			return entry->value;
	return NULL;
}
