/*
 * Getting the secrets of a stack's gateways to their proxy, and nowhere else.
 *
 * The incarnation keeps a copy of each in STACK_GATEWAY_SECRETS, so that a repair, a rollback or a
 * reboot needs neither the host's file nor its key.
 */
#pragma once

#include "node/prepare/work.h"

/* Reads or decrypts the secrets that the order needs. Call it before entering the host. */
int stack_gateways_fetch(struct work *work, struct error *err);
/* Makes the stack's gateways exactly those of the record's release. */
int stack_gateways_provide(struct work *work, struct error *err);
/* Deletes the copies that neither release of the record has a use for. */
int stack_gateways_prune(struct work *work, struct error *err);
