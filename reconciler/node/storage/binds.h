/*
 * Carrying out a service's `mounts`. A stack or an image may have put links into the paths at both
 * ends. So each path is opened by the rules of base/tree.h and mounted by descriptor, and the
 * launcher never sees it.
 */
#pragma once

#include "model/image.h"
#include "model/record.h"

struct binds_request {
	const struct service *service;
	unsigned replica;
	const struct image *image;
	const char *root; /* where the replica's root is being put together */
};

/*
 * Mounts the image's volumes into the root, and then the service's `mounts`. A directory in /state
 * that does not exist yet starts as a copy of what the image has at the target. A mistake in the
 * spec is FAULT_INPUT.
 */
int binds_attach(const char *data_dir, const struct record *record,
		 const struct binds_request *request, struct error *err);
