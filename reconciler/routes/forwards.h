/*
 * The connections that `paddock forward` has into stacks. A worker makes each socket inside the
 * stack's network, and paddock-api carries its bytes; the reconciler reads none of them. It ends a
 * connection when its caller's key is revoked or its stack ends.
 */
#pragma once

#include "routes/call.h"

/* `parts` must outlive the result. Only its loop is used before the loop runs. */
struct forwards *forwards_new(const struct route_parts *parts);
/* Ends the connections, and tells their callers that the reconciler is stopping. Takes NULL. */
void forwards_free(struct forwards *forwards);
