/*
 * The methods of the Model Context Protocol. This is where the two transports meet: stdio.c and
 * http_exchange.c each read messages, and hand them to methods_handle().
 */
#pragma once

#include "cli/mcp/calls.h"

/* Finishes the request's reply, now or from the loop. */
void methods_handle(struct calls *calls, const struct mcp_request *request);
