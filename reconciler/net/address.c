#include "net/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/text.h"

enum { V4_AT = 12, V4_SIZE = 4 };

struct range {
	uint8_t prefix[16];
	unsigned bits;
	const char *class;
};

#define MAPPED 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff

/*
 * The first range that matches decides. The last three exclude the IPv6 space that is not allocated
 * for public use.
 */
static const struct range ranges[] = {
	{ { MAPPED, 0 }, 96 + 8, "unspecified" },
	{ { MAPPED, 10 }, 96 + 8, "private" },
	{ { MAPPED, 100, 64 }, 96 + 10, "carrier-grade NAT" },
	{ { MAPPED, 127 }, 96 + 8, "loopback" },
	{ { MAPPED, 168, 63, 129, 16 }, 96 + 32, "reserved" }, /* Azure's services for a guest */
	{ { MAPPED, 169, 254 }, 96 + 16, "link-local" },
	{ { MAPPED, 172, 16 }, 96 + 12, "private" },
	{ { MAPPED, 192, 0, 0 }, 96 + 24, "reserved" },
	{ { MAPPED, 192, 0, 2 }, 96 + 24, "reserved" },
	{ { MAPPED, 192, 88, 99 }, 96 + 24, "reserved" },
	{ { MAPPED, 192, 168 }, 96 + 16, "private" },
	{ { MAPPED, 198, 18 }, 96 + 15, "reserved" },
	{ { MAPPED, 198, 51, 100 }, 96 + 24, "reserved" },
	{ { MAPPED, 203, 0, 113 }, 96 + 24, "reserved" },
	{ { MAPPED, 224 }, 96 + 4, "multicast" },
	{ { MAPPED, 240 }, 96 + 4, "reserved" },
	{ { 0 }, 128, "unspecified" },
	{ { [15] = 1 }, 128, "loopback" },
	{ { 0x20, 0x01 }, 23, "reserved" }, /* Teredo is in here */
	{ { 0x20, 0x01, 0x0d, 0xb8 }, 32, "reserved" },
	{ { 0x3f, 0xff }, 20, "reserved" },
	{ { 0xfc }, 7, "private" },
	{ { 0xfe, 0x80 }, 10, "link-local" },
	{ { 0xff }, 8, "multicast" },
	{ { MAPPED }, 96, NULL },
	{ { 0x20 }, 3, NULL },
	{ { 0 }, 0, "reserved" },
};

static bool is_within(const struct address *address, const struct range *range)
{
	unsigned whole = range->bits / 8, rest = range->bits % 8;

	return memcmp(address->bytes, range->prefix, whole) == 0 &&
	       (rest == 0 || (address->bytes[whole] ^ range->prefix[whole]) >> (8 - rest) == 0);
}

static bool is_v4(const struct address *address)
{
	return is_within(address, &(struct range){ { MAPPED }, 96 });
}

static struct address from_v4(const void *bytes)
{
	struct address address = { { MAPPED } };

	memcpy(address.bytes + V4_AT, bytes, V4_SIZE);
	return address;
}

bool address_parse(const char *text, struct address *address)
{
	struct in_addr v4;

	if (inet_pton(AF_INET, text, &v4) != 1)
		return inet_pton(AF_INET6, text, address->bytes) == 1;
	*address = from_v4(&v4);
	return true;
}

char *address_format(const struct address *address)
{
	char text[INET6_ADDRSTRLEN] = "";

	if (is_v4(address))
		inet_ntop(AF_INET, address->bytes + V4_AT, text, sizeof(text));
	else
		inet_ntop(AF_INET6, address->bytes, text, sizeof(text));
	return text_copy(text);
}

bool address_equal(const struct address *a, const struct address *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

bool address_from_socket(const struct sockaddr *from, struct address *address)
{
	if (from && from->sa_family == AF_INET)
		*address = from_v4(&((const struct sockaddr_in *)from)->sin_addr);
	else if (from && from->sa_family == AF_INET6)
		memcpy(address->bytes, &((const struct sockaddr_in6 *)from)->sin6_addr,
		       sizeof(address->bytes));
	else
		return false;
	return true;
}

socklen_t address_to_socket(const struct address *address, uint16_t port, union endpoint *to)
{
	if (is_v4(address)) {
		to->v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port) };
		memcpy(&to->v4.sin_addr, address->bytes + V4_AT, V4_SIZE);
		return sizeof(to->v4);
	}
	to->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons(port) };
	memcpy(&to->v6.sin6_addr, address->bytes, sizeof(address->bytes));
	return sizeof(to->v6);
}

struct address address_unwrap(const struct address *address)
{
	static const struct range nat64 = { { 0, 0x64, 0xff, 0x9b }, 96 };
	static const struct range six_to_four = { { 0x20, 0x02 }, 16 };

	if (is_within(address, &nat64))
		return from_v4(address->bytes + V4_AT);
	if (is_within(address, &six_to_four))
		return from_v4(address->bytes + 2);
	return *address;
}

const char *address_class(const struct address *address)
{
	struct address inner = address_unwrap(address);
	const struct range *range = ranges;

	while (!is_within(&inner, range))
		range++;
	return range->class;
}
