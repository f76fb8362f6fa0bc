/*
 * Pushes the audit branch, never by force: within half a second to a local repository, and at
 * most six times a minute to any other. A failure shows as TROUBLE_PUSH and stops
 * no work, since the local trail is the authority.
 */
#pragma once

#include "ledger/ledger.h"
#include "ledger/setup.h"
#include "loop/loop.h"

struct pusher *pusher_new(struct loop *loop, struct setup *setup, const struct ledger *ledger);
void pusher_free(struct pusher *pusher);

/* Pushes if there is a backlog and it is time. */
void pusher_pass(struct pusher *pusher);

/* Asks for the trail as it is now to be pushed without back-off, and returns a ticket. */
uint64_t pusher_request(struct pusher *pusher);
/* It has been pushed, or an attempt has failed. */
bool pusher_has_served(const struct pusher *pusher, uint64_t ticket);

/* How many commits the remote lacks. */
size_t pusher_backlog(const struct pusher *pusher);
