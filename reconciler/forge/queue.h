/*
 * The reconciler's way to talk to the forge. Requests are answered one at a time by a worker, so
 * the loop never waits. forge/errand.h lists their kinds, arguments and results.
 */
#pragma once

#include <systemd/sd-event.h>

#include "git/remote.h"
#include "spec/host/forge_config.h"

/* Gets a result or a failure. Both last only for the call, but the failure may be taken over. */
typedef void forge_done(const json_t *result, struct error *failure, void *context);

/*
 * Whenever Paddock gets a new token from the forge, the queue makes that the remote's password.
 * The config and the remote must outlive the queue.
 */
struct forge_queue *forge_queue_new(sd_event *events, const struct forge_config *config,
				    struct remote *remote);
/* Requests that have had no reply are dropped, and their `done` is not called. */
void forge_queue_free(struct forge_queue *queue);

/* Takes the arguments. `done` is called later, from the loop. Only for a host with a forge. */
void forge_queue_send(struct forge_queue *queue, const char *kind, json_t *arguments,
		      forge_done *done, void *context);
/* Has the next request get a new token, since git was refused with the present one. */
void forge_queue_renew_token(struct forge_queue *queue);

/* Gives the remote what forge_git_credentials() returned. Takes NULL. */
void forge_apply_credentials(const json_t *credentials, struct remote *remote);
