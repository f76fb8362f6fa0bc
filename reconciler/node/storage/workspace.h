/*
 * A workspace holds what a build can write: its /src, its /tmp and its home. It is a disk of its
 * own, as large as the stack's, so that a build which fills it takes no room from the services.
 */
#pragma once

#include "model/record.h"

/*
 * Makes the workspace, with a copy of the service's source (NULL: the stack's). No workspace may
 * exist yet.
 */
int workspace_make(const char *data_dir, const struct record *record, const struct service *service,
		   struct error *err);
/* True from the first step of making it to the last of removing it. */
bool workspace_exists(const char *data_dir, const char *incarnation);
/* No build may still run in it. */
int workspace_remove(const char *data_dir, const char *incarnation, struct error *err);
