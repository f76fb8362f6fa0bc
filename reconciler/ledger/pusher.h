/*
 * Pushes the audit branch, never by force: within half a second to a local repository, and at
 * most six times a minute to any other. A failure shows as TROUBLE_PUSH and stops
 * no work, since the local trail is the authority.
 */
#pragma once

#include "daemon/daemon.h"

struct publisher *publisher_new(struct daemon *daemon);
void publisher_free(struct publisher *publisher);

/* Pushes if there is a backlog and it is time. */
void publisher_pass(struct publisher *publisher);

/* Asks for the trail as it is now to be pushed without back-off, and returns a ticket. */
uint64_t publisher_request(struct publisher *publisher);
/* It has been pushed, or an attempt has failed. */
bool publisher_has_served(const struct publisher *publisher, uint64_t ticket);

/* How many commits the remote lacks. */
size_t publisher_backlog(const struct publisher *publisher);
