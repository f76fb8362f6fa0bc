/*
 * A stack's outgoing connections. A socket unit listens in the stack's network, and on demand
 * starts a proxy (helpers/egress) in the machine's network. Enter the host first.
 */
#pragma once

#include "node/sandbox/holder.h"

/*
 * Opens the proxy of a holder's network, or changes what it allows. `allowed` is as a spec's
 * `egress`, and an empty list closes the proxy.
 */
int egress_provide(struct host *host, const struct record *record, enum holder_kind kind,
		   const struct strings *allowed, struct error *err);
/* egress_provide() for the stack's own network, with what the record allows. */
int egress_set(struct host *host, const struct record *record, struct error *err);
