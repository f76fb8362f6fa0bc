/* How a program that reads bytes from outside gives up root. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/*
 * The users that Paddock's own programs run as. Each is also a group. They follow the ids that
 * stacks get, own no file of the host, and need no entry in its user database.
 */
enum {
	USER_IMAGES = 2000001, /* umoci, and so the owner of the files of every image */
	USER_API,	       /* the HTTP server for keys, stacks and strangers */
	USER_ROOT_API,	       /* the HTTP server for root's own connections */
	USER_MAIN_READER,      /* reads the main branch */
	USER_PULL_READER,      /* reads pull requests */
	USER_REQUEST_READER,   /* reads requests */
	USER_FORGE,
	USER_UNAPPROVED_READER, /* reads pull requests that may not run */
	GROUP_READERS,		/* only a group: it may read the repository */
	USER_SKOPEO,		/* has the registry logins, which umoci must not reach */
	USER_LOG_SEARCH,	/* matches a caller's regular expression against logs */
	USER_AGE,		/* reads encrypted secrets, which a pull request can bring */
	USER_FRONT,		/* Caddy; node/units/stacks/paddock_front.service has its number */
	/* Each process that serves /mcp has its own, so that it cannot signal another key's. */
	USER_MCP_FIRST = 2000201,
	USER_MCP_LAST = 2000264,
	USER_RUN_DIFF, /* compares the commits of a run */
};

struct confinement {
	uid_t user;
	gid_t extra_group; /* besides the user's own; or 0 */
	/* The directory that becomes "/"; "" for an empty one; NULL keeps the host's. */
	const char *root;
	bool keeps_network;  /* without it, it has only the sockets that it is given */
	size_t memory_bytes; /* beyond this, an allocation ends the process; 0 is no bound */
};

/*
 * Becomes that user for good. Afterwards the process cannot gain privileges, cannot be traced by
 * another of that user, and still dies with its parent.
 */
int privileges_drop(const struct confinement *confinement, struct error *err);
/* Only the bound on memory, which needs no root. */
int privileges_bound_memory(size_t bytes, struct error *err);
