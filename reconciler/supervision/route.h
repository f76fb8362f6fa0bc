/*
 * A service's route says which instances its forwarders may send connections to. Executors write
 * it. An instance is named by its unit, and gets nothing unless its own file says that it is ready.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strings.h"

struct route {
	int64_t hold_s; /* how long a connection may wait for an instance */
	struct strings serving;
	/*
	 * New instances that have yet to pass `verify`. They get only connections from inside the
	 * stack, and none from the control groups in `bystanders`, which are ids in decimal.
	 */
	struct strings candidates, bystanders;
};

/* The file in a traffic directory (see traffic.h), for the caller to free. */
char *route_path(const char *traffic, const char *service);
/* A file that is missing, or of another version, gives an empty route. */
void route_read(const char *path, struct route *route);
int route_write(const char *path, const struct route *route, struct error *err);
void route_release(struct route *route);
