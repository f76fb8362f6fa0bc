/*
 * Stopping a temporary stack on time, even while the reconciler is down. The time is in a file in
 * the stack's root directory, which both the launcher and paddock_expiry@.service read. Enter the
 * host first.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/* Sets, moves or removes the timer, as record->expires says. The sandbox must be there. */
int expiry_set(struct host *host, const struct record *record, struct error *err);
/* Removes the timer, and stops the expiry service if the timer has started it. */
int expiry_cancel(struct host *host, const char *stack, struct error *err);
