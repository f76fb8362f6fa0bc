/* Whether a known caller may call a route: by the route's row, and the stack in its path. */
#pragma once

#include "routes/routes.h"

/* `parameter` is what "*" stood for, or NULL. */
int route_access_check(const struct route_parts *parts, const struct caller *caller,
		       const struct route *route, const char *parameter, struct error *err);
/* The part of that which no role changes: it refuses a person a route that is for none. */
int route_access_check_kind(const struct caller *caller, const struct route *route,
			    struct error *err);
