/* Building an image with buildah, as root of a user namespace that owns its mount namespace. */
#pragma once

#include "helpers/builder/bases.h"

/*
 * Reads the base images from BUILDER_BASES, and writes the image to BUILDER_OUTPUT. `status` is
 * that of the build itself, as waitpid() gives it. Only if it is 0 is there an image.
 */
int buildah_build(const struct recipe *recipe, const struct bases *bases,
		  const struct pairs *secrets, int *status, struct error *err);
