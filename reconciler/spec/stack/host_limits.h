/* The `limits` of the host's file: what any stack may ask of the host. */
#pragma once

#include "base/strings.h"
#include "spec/stack/capacity.h"

/* A member that is 0 sets no limit. */
struct host_limits {
	unsigned max; /* stacks at once */
	int64_t max_ttl_s;
	struct capacity capacity; /* for each stack, and for all of them together */
	struct strings egress;	  /* empty allows none */
	struct strings images;	  /* likewise; see images_allow() */
	char *url;		  /* no limit, but it too is laid on every stack; or NULL */
};
