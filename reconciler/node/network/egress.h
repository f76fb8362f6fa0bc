/*
 * The way out of a stack: a socket unit that listens in the stack's network, and a proxy in
 * the host's (helpers/egress) that it starts on demand. Enter the host first.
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

/* Opens it, or changes what it allows, or with an empty list closes it. */
int egress_provide(struct host *host, const struct record *record, const struct egress *egress,
		   struct error *err);
/* That for the stack's own network, as the record says. */
int egress_set(struct host *host, const struct record *record, struct error *err);
