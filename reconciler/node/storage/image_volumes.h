/* Decides which of an image's VOLUME lines are kept in /state, and where. */
#pragma once

#include "model/image.h"

/*
 * Maps each path in the image to its origin, such as state/anonymous/db/var/lib/mysql. Each replica
 * has its own. A path is left out if one of the service's mounts covers it, or if nothing can be
 * mounted on it.
 */
void image_volumes_list(const struct image *image, const struct service *service, unsigned replica,
			struct pairs *volumes);
