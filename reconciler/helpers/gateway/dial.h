/* The check of each address that libcurl is about to connect to. It is the egress proxy's rule. */
#pragma once

#include <curl/curl.h>

#include "supervision/gateway_route.h"

/*
 * Returns a socket for the address, which is not connected yet, or -1. A private address needs an
 * entry of the host's limits, and so does any address for plain HTTP.
 */
int dial_socket(const struct gateway_route *route, const struct curl_sockaddr *to,
		struct error *err);
