/*
 * The host and port that a client asks for, normalized so that rules can be matched against them. A
 * "literal" is a host that is given as an IP address. Nothing here does I/O.
 */
#pragma once

#include "net/address.h"

enum { DESTINATION_NAME_MAX = 253 };

struct destination {
	char name[DESTINATION_NAME_MAX + 1]; /* lower case, no final dot; empty for a literal */
	struct address address;		     /* of a literal */
	uint16_t port;
};

/*
 * Reads a name, an IPv4 address or an IPv6 address in brackets, and sets no port. It refuses forms
 * that only some resolvers take for an address, such as 127.1 or 0x7f000001.
 */
bool destination_parse_host(const char *host, struct destination *destination);
/* Reads HOST:PORT, or HOST alone unless `default_port` is 0. */
bool destination_parse(const char *text, uint16_t default_port, struct destination *destination);
bool destination_same_host(const struct destination *a, const struct destination *b);
/* HOST:PORT, without the port if that is `default_port`. For the caller to free. */
char *destination_format(const struct destination *destination, uint16_t default_port);
