/*
 * Asks the forge, again and again, what access the people have whose sessions are in use. It ends
 * the sessions of someone who has lost it, and changes the role of someone whose access has.
 *
 * What the forge has said is trusted for a few rounds. So a short failure of the forge disturbs
 * nobody, and a session that has been idle for longer waits for the forge's answer. The sessions of
 * links need no forge, and are always trusted.
 */
#pragma once

#include "forge/people.h"
#include "ledger/setup.h"
#include "loop/loop.h"
#include "loop/reply.h"
#include "routes/signin/session_store.h"

struct rechecks *rechecks_new(struct loop *loop, struct setup *setup, struct session_store *store);
/* Whoever still waits is told that the reconciler is stopping. */
void rechecks_free(struct rechecks *rechecks);

/* Notes that the session is in use, and returns whether its role can be trusted now. */
bool rechecks_use(struct rechecks *rechecks, struct session *session);
/*
 * Answers with an empty result once the forge has been asked about the session, whatever came of
 * that. It does so at once if the session is trusted, or the forge has only just failed.
 */
void rechecks_await(struct rechecks *rechecks, struct session *session, struct reply reply);
/* Starts a round soon, for every session that is trusted or in use. */
void rechecks_hurry(struct rechecks *rechecks);

/* The role that follows from that access alone. */
enum person_role role_of_access(enum repo_access access);
