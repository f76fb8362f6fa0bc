/*
 * Sends errands to the forge, one at a time, each in a process of its own (see
 * forge/errand.h), and keeps what must be remembered between them.
 */
#pragma once

#include "daemon/daemon.h"

/* The answer, or why there is none. `answer` lasts only for the call. */
typedef void errand_done(const json_t *answer, struct error *failure, void *context);

struct envoy *envoy_new(struct daemon *daemon);
/* Errands that have not ended are dropped, and their handlers are not called. */
void envoy_free(struct envoy *envoy);

/* Takes the arguments. `done` is called later, from the loop. Only for a host with a forge. */
void envoy_send(struct envoy *envoy, const char *errand, json_t *arguments, errand_done *done,
		void *context);
/* Has the next errand get a new token, since git was refused with the present one. */
void envoy_renew_token(struct envoy *envoy);

/* Gives the remote what forge_git_credentials() returned. Takes NULL. */
void envoy_apply_credentials(const json_t *credentials, struct remote *remote);
