/*
 * The sessions of people, and the one-time links that are yet to be used. One file holds both, so
 * a link goes in the same write in which its session comes. It has only hashes of their secrets.
 */
#pragma once

#include "identity/session_token.h"
#include "routes/signin/person_role.h"

struct session {
	char *id; /* public */
	char *hash;
	char *actor;
	enum person_role role; /* the link's; or what the forge last said, which is never admin */
	int64_t created, expires;
	char *ended; /* why it has ended before its time; or NULL */

	bool is_delegation; /* see routes/signin/delegation.h */

	char *key_id; /* of the API key that made its link; or NULL */

	/* These are zero for the session of a link. */
	char *login;
	int64_t user_id; /* on the forge; unlike a login, it never passes to someone else */
	char *client_id; /* of the OAuth application that the person came through */

	/* For routes/signin/rechecks.h. These are not stored, and 0 means never. */
	int64_t confirmed_ms, used_ms;
	bool is_due;
};

struct sign_in_link {
	char *hash;
	char *actor; /* of its session */
	char *key_id;
	enum person_role role;
	int64_t expires;
};

/* A pointer into either list holds until the next addition to it. */
struct session_store {
	char *path;
	struct {
		struct session *items; /* oldest first */
		size_t count;
	} sessions;
	struct {
		struct sign_in_link *items;
		size_t count;
	} links;
};

/* If the file cannot be read, that is logged, and everyone signs in again. */
void session_store_open(struct session_store *store, const char *path);
void session_store_release(struct session_store *store);

/* Each gives NULL if there is none. A session may have ended, and a link is still valid. */
struct session *session_store_by_id(const struct session_store *store, const char *id);
struct session *session_store_by_token(const struct session_store *store, const char *token);
const struct sign_in_link *session_store_link(const struct session_store *store, const char *code);

/* It has neither been ended nor expired. */
bool session_is_live(const struct session *session);

/* These fail if no further session, or link, may be added. */
int session_store_check_room(const struct session_store *store, struct error *err);
int session_store_check_link_room(const struct session_store *store, struct error *err);
/*
 * Stores a copy of the session with a new id and hash, and gives the caller the only copy of its
 * token. It uses up `link`, unless that is NULL, and ends the actor's oldest if there are too many.
 */
int session_store_add(struct session_store *store, const struct session *session,
		      const struct sign_in_link *link, char **token, struct error *err);
/* The same for a link and its code. */
int session_store_add_link(struct session_store *store, const struct sign_in_link *link,
			   char **code, struct error *err);

/* Makes the links of that actor expire now, and returns how many there were. */
size_t session_store_cancel_links(struct session_store *store, const char *actor);
/*
 * Call it after sessions have been ended or links cancelled. If the file cannot be written, as on
 * a full disk, it is removed, so that a restart brings none of them back.
 */
int session_store_save_ends(const struct session_store *store, struct error *err);
