/*
 * A route is all that paddock-gateway knows of one gateway, the secret's value included. The
 * executor writes one file for each, named as the gateway, and the helper reads it for each
 * request.
 */
#pragma once

#include "base/error.h"
#include "base/strings.h"

/* In the helper's root directory. paddock_expiry@.service uses the first name too. */
#define GATEWAY_ROUTES "/routes"
#define GATEWAY_COUNTS "/counts" /* see supervision/gateway_count.h */

struct gateway_route {
	char *url, *header, *prefix;
	char *secret;	       /* NULL if the host could not get its value */
	unsigned max_requests; /* 0 is no limit */
	/* The "address:port" entries of the host's `limits.egress`, which may be private. */
	struct strings exempt;
};

/* Any user can read the file, so a directory above it must keep them out. */
int gateway_route_write(const char *path, const struct gateway_route *route, struct error *err);
/* Release the route even on failure. */
int gateway_route_read(const char *path, struct gateway_route *route, struct error *err);
void gateway_route_release(struct gateway_route *route);
