/*
 * A connection to PADDOCK_URL that stays open, with TLS if the URL asks for that. The program
 * `curl` cannot give one, so this loads its library, and only when it is needed. It trusts the
 * same certificates and uses the same proxies as cli/curl_process.h.
 */
#pragma once

#include "api/stream.h"

/* Loads the library. Processes that are forked afterwards need not do it again. */
int curl_connection_prepare(struct error *err);
/* Blocks until it is connected. */
int curl_connection_open(const char *url, struct carrier *carrier, struct error *err);
void curl_connection_close(struct carrier *carrier);
