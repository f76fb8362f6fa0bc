/* Looks up a destination's addresses. It uses a thread, because getaddrinfo() blocks. */
#pragma once

#include "helpers/egress/destination.h"

enum { LOOKUP_ADDRESSES_MAX = 16 };

struct lookup {
	int failure; /* for gai_strerror(); 0 if there is at least one address */
	size_t count;
	struct candidate {
		struct address address;
		bool own; /* it leads to an interface of this machine */
	} items[LOOKUP_ADDRESSES_MAX];
};

/*
 * Returns a descriptor that gets readable when the answer is in, or -1 with errno set.
 * Closing it abandons the lookup. A literal is its own answer, and no resolver sees it.
 */
int lookup_start(const struct destination *destination);
void lookup_finish(int fd, struct lookup *lookup);
