/*
 * Looks for what a crashed run left on the machine: at the start, at intervals,
 * and when asked. It only finds; the plan decides, as it does for expiry.
 */
#pragma once

#include "daemon/daemon.h"

struct sweeper *sweeper_new(struct daemon *daemon);
void sweeper_free(struct sweeper *sweeper);

/* Fills daemon->leftovers anew. */
int sweeper_look(struct sweeper *sweeper, struct error *err);
/* What a sweep would do now, as {"operations": [{action, stack, summary}]}. Changes nothing. */
int sweeper_foresee(const struct sweeper *sweeper, json_t **out, struct error *err);
