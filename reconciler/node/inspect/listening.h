/* The TCP sockets that listen in a stack's network, as the kernel lists them. */
#pragma once

#include <netinet/in.h>
#include <sys/types.h>

#include "node/systemd/host.h"

struct listening {
	struct listening_socket {
		unsigned port;
		uid_t owner;
		uint64_t inode;
		/* What to connect to. For a socket on every address, that is the loopback's. */
		union {
			struct sockaddr any;
			struct sockaddr_in v4;
			struct sockaddr_in6 v6;
		} address;
	} * items; /* those of IPv4 come first */
	size_t count;
};

/* Adds those in the network of a process, whose pid is the manager's. It adds none if that ends. */
void listening_read(const struct host *host, pid_t pid, struct listening *listening);
void listening_release(struct listening *listening);
