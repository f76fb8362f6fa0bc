/*
 * The reconciler's way to talk to the forge without waiting. Requests are sent one at a time, each
 * to a new paddock-forge process. The queue carries their state from one process to the next, so
 * a process that is killed takes no token and no knowledge of a rate limit with it.
 */
#pragma once

#include "forge/protocol.h"

/* Gets a result or a failure. Both last only for the call, but the failure may be taken over. */
typedef void forge_done(const json_t *result, struct error *failure, void *context);

/*
 * Whenever Paddock gets a new token from the forge, the queue makes that the remote's password.
 * The config and the remote must outlive the queue.
 */
struct forge_queue *forge_queue_new(sd_event *events, const struct forge_config *config,
				    struct remote *remote);
/*
 * The same for one of the host's `repos`, which Paddock never pushes to. With `keeps_password`, git
 * goes on using the credentials that the remote has.
 */
struct forge_queue *forge_queue_new_for_repo(sd_event *events, const struct forge_config *config,
					     struct remote *remote, bool keeps_password);
/* Requests that have had no reply are dropped, and their `done` is not called. */
void forge_queue_free(struct forge_queue *queue);

/* Takes the arguments. `done` is called later, from the loop. Only for a host with a forge. */
void forge_queue_send(struct forge_queue *queue, enum forge_request kind, json_t *arguments,
		      forge_done *done, void *context);
/* Has the next request get a new token, since git was refused with the present one. */
void forge_queue_renew_token(struct forge_queue *queue);
