/*
 * A service's `mounts`. Both ends are paths that a stack or an image may have filled with links,
 * so each is opened with care and mounted by descriptor; systemd never sees their names.
 */
#pragma once

#include "model/record.h"

/*
 * Mounts each into the service's root. A directory of /state that is not there yet starts
 * as a copy of what the image has at its target. What the spec got wrong is FAULT_INPUT.
 */
int binds_attach(const char *data_dir, const struct record *record, const struct service *service,
		 const char *root, struct error *err);
