/*
 * A stack's outgoing connections. A socket unit listens in the stack's network, and on demand
 * starts a proxy (helpers/egress) in the machine's network. Enter the host first.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/* One proxy of a stack. A stack can have several, each in a network of its own. */
struct egress {
	const char *name;	       /* tells it from the others; a plain word */
	const char *network;	       /* the unit that owns the network to listen in */
	const struct strings *allowed; /* as a spec's `egress` */
};

/* Opens the proxy, or changes what it allows. With an empty list it closes the proxy. */
int egress_provide(struct host *host, const struct record *record, const struct egress *egress,
		   struct error *err);
/* egress_provide() for the stack's own network, with what the record allows. */
int egress_set(struct host *host, const struct record *record, struct error *err);
