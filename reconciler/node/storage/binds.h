/*
 * Carrying out a service's `mounts`. A stack or an image may have put links into the paths at both
 * ends. So each path is opened by the rules of base/tree.h and mounted by descriptor, and the
 * launcher never sees it.
 */
#pragma once

#include "model/record.h"

/*
 * Mounts each of them into the service's root. A directory in /state that does not exist yet starts
 * as a copy of what the image has at the target. A mistake in the spec is FAULT_INPUT.
 */
int binds_attach(const char *data_dir, const struct record *record, const struct service *service,
		 const char *root, struct error *err);
