/* Parses IP addresses, and tells public ones from private ones. Nothing here does I/O. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* An IPv4 address is held as ::ffff:a.b.c.d, so its two spellings are one value. */
struct address {
	uint8_t bytes[16];
};

union endpoint {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Four decimal numbers, or IPv6 without brackets or a zone. */
bool address_parse(const char *text, struct address *address);
/* For the caller to free. */
char *address_format(const struct address *address);
bool address_equal(const struct address *a, const struct address *b);

/* False for NULL, and for families other than IPv4 and IPv6. */
bool address_from_socket(const struct sockaddr *from, struct address *address);
/* Returns the length that connect() is to be given. */
socklen_t address_to_socket(const struct address *address, uint16_t port, union endpoint *to);

/* The IPv4 address that a NAT64 or 6to4 address leads to; any other is returned as it is. */
struct address address_unwrap(const struct address *address);
/* NULL for a public address; else a word such as "loopback" or "private". */
const char *address_class(const struct address *address);
