/* Finds the paths of a Compose file in the checkout, and gives a service the `source` for them. */
#pragma once

#include "compose/import.h"

struct checkout_path {
	char *path; /* from the top of the checkout; NULL if it is outside */
	enum compose_path kind;
};

/* Looks for a path that is written at that position. */
struct checkout_path find_in_checkout(const struct import *import, const char *written,
				      struct position at);
void checkout_path_release(struct checkout_path *found);

/* Widens the service's source until it holds the file or directory. */
void source_include(struct compose_service *service, const struct checkout_path *found);
/*
 * Sets `source`. Until then the paths in `dockerfile` and `mounts` start at the top of the
 * checkout, and afterwards at the source.
 */
void source_finish(struct compose_service *service);
