/*
 * Turns the code that a browser brings back from the forge into a person with access to the
 * repository. Anyone can send a code, so this has a queue to the forge of its own, and bounds.
 *
 * It takes two requests. The first trades the code for the person's token, asks whose that is, and
 * forgets it. The second asks for the person's access with Paddock's own token.
 */
#pragma once

#include "forge/people.h"
#include "ledger/setup.h"
#include "loop/loop.h"

/* Exactly one of `person` and `failure` is NULL. The failure's text is fit for a stranger. */
typedef void oauth_login_done(const struct forge_person *person, const struct error *failure,
			      void *context);

struct oauth_logins *oauth_logins_new(struct loop *loop, struct setup *setup);
/* Whoever still waits is told that the reconciler is stopping. */
void oauth_logins_free(struct oauth_logins *logins);

/* Unless it fails, `done` is called once, later. `verifier` is that of PKCE. */
int oauth_logins_begin(struct oauth_logins *logins, const char *code, const char *verifier,
		       oauth_login_done *done, void *context, struct error *err);

/* Where a browser begins, for the caller to free. NULL for a host without `console.oauth`. */
char *oauth_authorize_url(const struct setup *setup);
