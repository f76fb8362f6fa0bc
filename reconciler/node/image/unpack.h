/*
 * From an OCI layout to a tree of files. Layers are foreign bytes, so umoci applies them as a
 * user that owns nothing else. That also gives every file one owner, whoever had it in the
 * image, and leaves no device and no set-id bit.
 */
#pragma once

#include "model/image.h"

/* In the directory that unpacking works in. */
#define UNPACK_LAYOUT "layout"
#define UNPACK_TAG "image"

/* Makes IMAGE_ROOT beside the layout, and reads the image's settings. */
int unpack(const char *directory, struct image *image, struct error *err);
