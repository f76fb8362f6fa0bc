/*
 * The processes that serve POST /mcp: one `paddock mcp-http` for each key that uses it.
 *
 * For each request, the reconciler makes a socket pair. paddock-api relays the request through one
 * end (api/relay.h), and the key's process gets the other, so root reads no JSON-RPC. Ahead of the
 * request, the reconciler writes a line with a token of that key. The process gets a user of its
 * own, and of all files it can reach only the API's socket. There it is a client like any other,
 * with no right but that token's.
 *
 * A process ends by itself once it has been idle for a while.
 */
#pragma once

#include "routes/parts.h"

struct mcp_servers *mcp_servers_new(const struct route_parts *parts);
/* Kills the processes, and so cancels their calls. */
void mcp_servers_free(struct mcp_servers *servers);
