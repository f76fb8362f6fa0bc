/*
 * People's sessions: how one begins, with a one-time link or through the forge, whether it still
 * holds and with which role, and how it ends. docs/sign-in.md has the rules.
 *
 * A token is random and says nothing. What it may do is looked up here each time.
 */
#pragma once

#include "identity/keyring.h"
#include "ledger/ledger.h"
#include "ledger/setup.h"
#include "loop/loop.h"
#include "loop/reply.h"
#include "routes/signin/session_store.h"

struct sign_ins *sign_ins_new(struct loop *loop, struct setup *setup, struct ledger *ledger,
			      const struct keyring *keyring);
/* Whoever still waits is told that the reconciler is stopping. */
void sign_ins_free(struct sign_ins *sign_ins);

/*
 * Gives the token's session, which lasts until the next sign-in or link. Fails with FAULT_DENIED,
 * and the reason, unless it is still open. Trust its role only after sign_ins_confirm().
 */
int sign_ins_by_token(const struct sign_ins *sign_ins, const char *token,
		      const struct session **session, struct error *err);
/*
 * Succeeds while that session holds, and counts as a use of it. The failure is FAULT_DENIED once it
 * has ended, and FAULT_TRANSIENT while the forge has said nothing about its person for too long.
 */
int sign_ins_confirm(struct sign_ins *sign_ins, const char *session_id, struct error *err);
/*
 * After a restart, or when a session has been idle, the forge must be asked first. Call this before
 * sign_ins_confirm() to wait for that. It answers with an empty result, and mostly at once.
 */
void sign_ins_await(struct sign_ins *sign_ins, const char *session_id, struct reply reply);
/* The session's role now, by the forge's last word and the host's file; none once it ends. */
enum person_role sign_ins_role(const struct sign_ins *sign_ins, const char *session_id);
/* The id of the API key that the session ends with, or NULL. */
const char *sign_ins_key_id(const struct sign_ins *sign_ins, const char *session_id);
/* As delegation_obtain(). The functions above take the id that it gives like a session's. */
int sign_ins_delegate(struct sign_ins *sign_ins, const char *session_id, int64_t until, char **id,
		      struct error *err);
/* Has the forge asked soon about everyone who is signed in. */
void sign_ins_recheck(struct sign_ins *sign_ins);

/* Who makes a one-time link, and what for. */
struct link_order {
	const char *actor;
	const char *key_id; /* the link and its session end with that API key; or NULL */
	enum person_role role;
	int64_t expires;
};

/* Commits that to the trail first, and gives the link's URL, for the caller to free. */
int sign_ins_make_link(struct sign_ins *sign_ins, const struct link_order *order, char **url,
		       struct error *err);

/*
 * These two begin a session, which they commit to the trail first. Unless they fail, they reply
 * with sign_ins_describe() and the member `token`.
 */
int sign_ins_use_link(struct sign_ins *sign_ins, const char *code, struct reply reply,
		      struct error *err);
int sign_ins_use_code(struct sign_ins *sign_ins, const char *code, const char *verifier,
		      struct reply reply, struct error *err);

/* {actor, login, role, expires, host, version, has_front}, of a session that exists. */
json_t *sign_ins_describe(const struct sign_ins *sign_ins, const char *session_id);
/* The open sessions, as [{actor, login, role, created, expires}]. */
json_t *sign_ins_list(const struct sign_ins *sign_ins);

/* Both take effect even while the trail cannot be written. */
int sign_ins_sign_out(struct sign_ins *sign_ins, const char *session_id, struct error *err);
/* Ends the sessions and the unused links of `whom`, an actor or a login, and counts them. */
int sign_ins_revoke(struct sign_ins *sign_ins, const char *whom, const char *actor, size_t *count,
		    struct error *err);
