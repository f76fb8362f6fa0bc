/*
 * The directory in which the two ends of a link meet. The target listens on a socket file there,
 * and it is all that the linking stack's forwarder sees of the target.
 *
 * That forwarder has the directory mounted, so it must stay the same one while the target comes and
 * goes. Each end therefore leaves a file with its unit's name, and the last to go removes it all.
 * Enter the host first.
 */
#pragma once

#include "base/error.h"

/* `link` is as in model/entry_points.h. The caller frees the path. */
char *link_directory_path(const char *link);
/* Makes the directory if it is missing, and keeps it until the unit leaves. */
int link_directory_join(const char *link, const char *unit, struct error *err);
/* For a unit that has stopped. Succeeds if it had joined none. */
int link_directory_leave(const char *unit, struct error *err);
