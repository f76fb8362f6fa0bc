/* Opening and closing a stack's entry points; see node/network/entry_point.h. */
#pragma once

#include "node/prepare/work.h"

/* True for the socket or the forwarder of any entry point. */
bool ports_have_unit(const char *unit);
/* Closes each one that the release lacks or has changed. With `all`, it closes every one. */
int ports_close(struct work *work, bool all, struct error *err);
/* Closes the ends of links that neither release of the record has, with their connections. */
int ports_withdraw_links(struct work *work, struct error *err);
/* Lets systemd learn of their units together with the services': see definitions_reserve(). */
int ports_reserve(const struct record *record, struct error *err);
/*
 * These open the ones that are missing: those on the host, and the others, which include both ends
 * of links. Call ports_close() first.
 */
int ports_open(struct work *work, struct error *err);
int ports_open_internal(struct work *work, struct error *err);
/* Has each forwarder exit once it has no connection. Its socket stays. */
int ports_dismiss_forwarders(struct work *work, struct error *err);
