/*
 * What the egress proxy and the gateways have in common. A socket unit listens in a holder's
 * network, and on demand starts a helper in the machine's network. That has a user and a root
 * directory of its own. Enter the host first.
 */
#pragma once

#include "node/sandbox/holder.h"
#include "node/systemd/definition.h"

struct proxy {
	const struct record *record;
	enum holder_kind holder;
	unsigned port;
	char *socket, *service;
	char *root; /* within the sandbox's directory, and thus removed with it */
	char *description;
};

/* `name` tells it from the stack's other proxies. */
struct proxy proxy_of(const struct record *record, const char *name, enum holder_kind holder,
		      unsigned port);
void proxy_release(struct proxy *proxy);

/* Makes or replaces a file in its root. */
int proxy_put_file(const struct proxy *proxy, const char *name, const char *text,
		   struct error *err);
/*
 * Does nothing if it listens already. `service` has the helper's `User` and `ExecStart`, and gains
 * the settings that all proxies have.
 */
int proxy_open(struct host *host, const struct proxy *proxy, struct definition *service,
	       struct error *err);
/* Also removes its root. */
int proxy_close(struct host *host, const struct proxy *proxy, struct error *err);
