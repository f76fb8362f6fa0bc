/* The `limits` of the host's file: what any stack may ask of the host. */
#pragma once

#include "base/map.h"
#include "base/strings.h"
#include "spec/stack/capacity.h"

/* A number that is 0 sets no limit. */
struct host_limits {
	unsigned max; /* stacks at once */
	int64_t max_ttl_s;
	struct capacity capacity;  /* for each stack, and for all of them together */
	struct strings egress;	   /* empty allows none */
	struct strings images;	   /* likewise; see images_allow() */
	struct strings etc;	   /* likewise */
	struct strings repos;	   /* the names of the host's `repos` */
	int64_t build_cache_bytes; /* for the layers, downloads and base images of all builds */
	bool root;		   /* services and commands may be root in their stacks */
	char *url; /* the pattern for public URLs, which also applies to every stack; or NULL */
	bool has_front;
	char *console_name; /* the console's host name, which no stack may claim; or NULL */

	/* Only where commits are read; source/submodules.h fills them in. */
	struct pairs addresses; /* of the `repos`, by name; see git/repo_address.h */
	char *main_address;	/* or NULL */
};
