#include "routes/signin/session_store.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"

enum { SECRET_BYTES = 32, ID_BYTES = 8 };
enum { SESSIONS_MAX = 1000, SESSIONS_EACH = 20, LINKS_MAX = 100 };

#define SESSION(member) offsetof(struct session, member)

static const struct codec_field session_fields[] = {
	{ "id", &codec_hex, SESSION(id), CODEC_REQUIRED },
	{ "sha256", &codec_hex, SESSION(hash), CODEC_REQUIRED },
	{ "actor", &codec_text, SESSION(actor), CODEC_REQUIRED },
	{ "role", &codec_person_role, SESSION(role), CODEC_REQUIRED },
	{ "created", &codec_moment, SESSION(created), CODEC_REQUIRED },
	{ "expires", &codec_moment, SESSION(expires), CODEC_REQUIRED },
	{ "ended", &codec_text, SESSION(ended), CODEC_OMIT_EMPTY },
	{ "delegation", &codec_bool, SESSION(is_delegation), CODEC_OMIT_EMPTY },
	{ "key_id", &codec_hex, SESSION(key_id), CODEC_OMIT_EMPTY },
	{ "login", &codec_text, SESSION(login), CODEC_OMIT_EMPTY },
	{ "user_id", &codec_int64, SESSION(user_id), CODEC_ZERO_AS_NULL | CODEC_OMIT_EMPTY },
	{ "client_id", &codec_text, SESSION(client_id), CODEC_OMIT_EMPTY },
	{ 0 },
};

#define LINK(member) offsetof(struct sign_in_link, member)

static const struct codec_field link_fields[] = {
	{ "sha256", &codec_hex, LINK(hash), CODEC_REQUIRED },
	{ "actor", &codec_text, LINK(actor), CODEC_REQUIRED },
	{ "key_id", &codec_hex, LINK(key_id), CODEC_OMIT_EMPTY },
	{ "role", &codec_person_role, LINK(role), CODEC_REQUIRED },
	{ "expires", &codec_moment, LINK(expires), CODEC_REQUIRED },
	{ 0 },
};

static const struct codec codec_session = { CODEC_STRUCT(session, session_fields) };
static const struct codec codec_link = { CODEC_STRUCT(sign_in_link, link_fields) };
static const struct codec codec_sessions = { CODEC_LIST(&codec_session) };
static const struct codec codec_links = { CODEC_LIST(&codec_link) };

static const struct codec_field store_fields[] = {
	{ NULL, &codec_text, offsetof(struct session_store, path) },
	{ "sessions", &codec_sessions, offsetof(struct session_store, sessions) },
	{ "links", &codec_links, offsetof(struct session_store, links) },
	{ 0 },
};

static const struct codec codec_store = { CODEC_STRUCT(session_store, store_fields), .version = 1 };

void session_store_open(struct session_store *store, const char *path)
{
	owned(json) json = NULL;
	scoped(error) err = { 0 };

	if (file_exists(path) &&
	    (json_read(path, &json, &err) < 0 || codec_read(&codec_store, json, store, &err) < 0)) {
		log_warning("everyone must sign in again, since '%s' cannot be read: %s", path,
			    err.text);
		session_store_release(store);
	}
	store->path = text_copy(path);
}

void session_store_release(struct session_store *store)
{
	codec_release(&codec_store, store);
}

static int save(const struct session_store *store, struct error *err)
{
	owned(json) json = codec_write(&codec_store, store);

	return json_write(store->path, json, (struct file_options){ .mode = 0600, .durable = true },
			  err);
}

/* Saves the changed copy, and only then lets it take the store's place. */
static int replace(struct session_store *store, struct session_store *changed, struct error *err)
{
	if (save(changed, err) < 0)
		return -1;
	session_store_release(store);
	*store = *changed;
	*changed = (struct session_store){ 0 };
	return 0;
}

int session_store_save_ends(const struct session_store *store, struct error *err)
{
	owned(char) directory = path_parent(store->path);
	scoped(error) unwritten = { 0 };

	if (save(store, &unwritten) == 0)
		return 0;
	if (file_remove(store->path, err) < 0 || directory_sync(directory, err) < 0)
		return error_wrap(err, "a restart of the reconciler may bring the session back");
	log_warning("a restart would now end every session: %s", unwritten.text);
	return 0;
}

struct session *session_store_by_id(const struct session_store *store, const char *id)
{
	list_each (session, &store->sessions)
		if (text_equal(session->id, id))
			return session;
	return NULL;
}

/* Hashes are compared, so the time that the comparison takes reveals nothing of the secret. */
struct session *session_store_by_token(const struct session_store *store, const char *token)
{
	owned(char) hash = digest_text(token);

	list_each (session, &store->sessions)
		if (text_equal(session->hash, hash))
			return session;
	return NULL;
}

static bool link_is_valid(const struct sign_in_link *link)
{
	return clock_now() < link->expires;
}

const struct sign_in_link *session_store_link(const struct session_store *store, const char *code)
{
	owned(char) hash = digest_text(code);

	list_each (link, &store->links)
		if (text_equal(link->hash, hash) && link_is_valid(link))
			return link;
	return NULL;
}

bool session_is_live(const struct session *session)
{
	return !session->ended && clock_now() < session->expires;
}

int session_store_check_room(const struct session_store *store, struct error *err)
{
	size_t live = 0;

	list_each (session, &store->sessions)
		live += session_is_live(session);
	if (live < SESSIONS_MAX)
		return 0;
	error_set(err, FAULT_TRANSIENT, "this host has %d sessions, which is the limit",
		  SESSIONS_MAX);
	return error_hint(err, "an administrator can end some with 'paddock console --revoke'");
}

int session_store_check_link_room(const struct session_store *store, struct error *err)
{
	size_t valid = 0;

	list_each (link, &store->links)
		valid += link_is_valid(link);
	if (valid < LINKS_MAX)
		return 0;
	return error_set(err, FAULT_INPUT, "%d links wait to be used, which is the limit",
			 LINKS_MAX);
}

/*
 * Copies the store without `used` and the links that have expired. A session that is over stays, so
 * that its holder is told why, until a new one needs the room or it has expired.
 */
static void copy_current(struct session_store *copy, const struct session_store *store,
			 const struct sign_in_link *used)
{
	size_t kept = store->sessions.count;

	copy->path = text_copy(store->path);
	list_each (session, &store->sessions) {
		if (clock_now() >= session->expires || (session->ended && kept >= SESSIONS_MAX))
			kept--;
		else
			codec_copy(&codec_session, list_add(&copy->sessions), session);
	}
	list_each (link, &store->links)
		if (link != used && link_is_valid(link))
			codec_copy(&codec_link, list_add(&copy->links), link);
}

static void end_excess(struct session_store *store, const char *actor)
{
	size_t newer = 0;

	for (size_t i = store->sessions.count; i-- > 0;) {
		struct session *session = &store->sessions.items[i];

		if (session_is_live(session) && text_equal(session->actor, actor) &&
		    !session->is_delegation && ++newer > SESSIONS_EACH)
			session->ended = text_format("%s has %d newer ones", actor, SESSIONS_EACH);
	}
}

int session_store_add(struct session_store *store, const struct session *session,
		      const struct sign_in_link *link, char **token, struct error *err)
{
	owned(char) digits = random_hex(SECRET_BYTES);
	owned(char) made = text_format(SESSION_TOKEN_PREFIX "%s", digits);
	scoped(session_store) changed = { 0 };

	copy_current(&changed, store, link);

	struct session *added = list_add(&changed.sessions);

	codec_copy(&codec_session, added, session);
	added->id = random_hex(ID_BYTES);
	/* The secret is random, so a slow or salted hash would add nothing. */
	added->hash = digest_text(made);
	end_excess(&changed, added->actor);
	if (replace(store, &changed, err) < 0)
		return -1;
	*token = take(made);
	return 0;
}

int session_store_add_link(struct session_store *store, const struct sign_in_link *link,
			   char **code, struct error *err)
{
	owned(char) made = random_hex(SECRET_BYTES);
	scoped(session_store) changed = { 0 };

	copy_current(&changed, store, NULL);

	struct sign_in_link *added = list_add(&changed.links);

	codec_copy(&codec_link, added, link);
	added->hash = digest_text(made);
	if (replace(store, &changed, err) < 0)
		return -1;
	*code = take(made);
	return 0;
}

size_t session_store_cancel_links(struct session_store *store, const char *actor)
{
	size_t cancelled = 0;

	list_each (link, &store->links) {
		if (!link_is_valid(link) || !text_equal(link->actor, actor))
			continue;
		link->expires = clock_now();
		cancelled++;
	}
	return cancelled;
}
