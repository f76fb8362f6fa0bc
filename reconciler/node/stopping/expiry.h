/*
 * Stopping a temporary stack on time, with or without the reconciler. The moment is
 * a file in the stack's root, which both the launcher and paddock_expiry@.service go by.
 * Enter the host first.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/* Sets, moves or removes the timer, as record->expires says. The sandbox must be there. */
int expiry_set(struct host *host, const struct record *record, struct error *err);
/* Removes the timer, and ends what it has started. */
int expiry_cancel(struct host *host, const char *stack, struct error *err);
