#include "net/own_addresses.h"

#include <ifaddrs.h>

int own_addresses_read(struct own_addresses *own)
{
	struct ifaddrs *interfaces = NULL;

	if (getifaddrs(&interfaces) < 0)
		return -1;
	for (struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
		struct address address;

		if (address_from_socket(at->ifa_addr, &address))
			*list_add(own) = address_unwrap(&address);
	}
	freeifaddrs(interfaces);
	return 0;
}

void own_addresses_release(struct own_addresses *own)
{
	free(own->items);
	*own = (struct own_addresses){ 0 };
}

bool own_addresses_contain(const struct own_addresses *own, const struct address *address)
{
	const struct address inner = address_unwrap(address);

	list_each (item, own)
		if (address_equal(item, &inner))
			return true;
	return false;
}
