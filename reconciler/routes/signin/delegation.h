/*
 * A delegation is what a person's shares rest on: a copy of their session that has no token, and
 * that outlasts it. It is kept among the sessions. So the forge is asked about it while it is in
 * use, and whatever ends all of that person's sessions ends it too.
 */
#pragma once

#include "routes/signin/session_store.h"

/* Gives the id of a delegation of the session that lasts until then, for the caller to free. */
int delegation_obtain(struct session_store *store, const struct session *session, int64_t until,
		      char **id, struct error *err);
