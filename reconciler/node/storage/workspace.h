/*
 * What a build can write: its /src, its /tmp and its home. They are on a disk of their own,
 * as large as the stack's, so that a build which fills it leaves the services their room.
 */
#pragma once

#include "model/record.h"

/* Makes it, with a copy of the service's source (NULL: the stack's). There must be none. */
int workspace_make(const char *data_dir, const struct record *record, const struct service *service,
		   struct error *err);
/* True from the first step of making it to the last of removing it. */
bool workspace_exists(const char *data_dir, const char *incarnation);
/* No build may still run in it. */
int workspace_remove(const char *data_dir, const char *incarnation, struct error *err);
