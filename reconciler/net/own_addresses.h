/* The addresses of this machine's interfaces. They can change, so read them for each use. */
#pragma once

#include "base/memory.h"
#include "net/address.h"

struct own_addresses {
	struct address *items;
	size_t count;
};

/* Returns -1 with errno set. */
int own_addresses_read(struct own_addresses *own);
void own_addresses_release(struct own_addresses *own);
/* True also for a NAT64 or 6to4 form of one. */
bool own_addresses_contain(const struct own_addresses *own, const struct address *address);
