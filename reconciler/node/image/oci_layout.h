/*
 * The JSON of an OCI layout with one image. Another user wrote the layout, so it is read by the
 * rules of base/tree.h.
 */
#pragma once

#include "base/json.h"

int oci_layout_read_configuration(const char *layout, json_t **out, struct error *err);
/*
 * Gives an image that has no history an entry for each layer. The format does not ask for one, but
 * buildah cannot build on such an image.
 */
int oci_layout_complete_history(const char *layout, struct error *err);
