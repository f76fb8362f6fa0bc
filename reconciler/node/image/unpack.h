/*
 * Unpacking an OCI layout into a tree of files. Layers are untrusted input, so umoci applies them
 * as USER_IMAGES, or as the user of a build. As a result every file has that one owner, and there
 * are no devices and no set-id bits.
 */
#pragma once

#include <sys/types.h>

#include "base/builder.h"
#include "model/image.h"

/* In the directory that unpacking works in. */
#define UNPACK_LAYOUT "layout"
#define UNPACK_TAG BUILDER_TAG

/* Makes IMAGE_ROOT beside the layout, and reads the image's settings. */
int unpack(const char *directory, struct image *image, struct error *err);
/*
 * The same in two halves, for a build. A shell in its sandbox runs the first in the directory.
 * The second follows once nothing runs there any more.
 */
extern const char unpack_script[];
int unpack_finish(const char *directory, uid_t owner, struct image *image, struct error *err);
/* Reads only the image's VOLUME lines from the layout. */
int unpack_volumes(const char *directory, struct image *image, struct error *err);
