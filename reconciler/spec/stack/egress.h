/*
 * The `egress` key. An entry is kept as "host:port" in lower case, where the host is a
 * name, "*." and a name, an IPv4 address, an [IPv6] address or "*", and the port may be "*".
 */
#pragma once

#include "spec/fields/field.h"

#define EGRESS_ANYWHERE "*:*"

/*
 * The port of the egress proxy within a stack. A service may bind every address, so Paddock
 * reserves a port and not an address. It is above the range that the kernel hands out.
 */
enum { EGRESS_PORT = 64128 };

extern const struct type type_egress; /* struct strings, sorted */

/* Whether one of the allowed entries lets through everything that the entry does. */
bool egress_covers(const struct strings *allowed, const char *entry);
/* Whether it is one address and one port, with no name and no wildcard. */
bool egress_is_address(const char *entry);
