/* Finds the images that a record pins among those that node/image/store.h has unpacked. */
#pragma once

#include "model/image.h"
#include "model/record.h"

/* Reads the settings of a service's image. An image that is not unpacked is FAULT_MISSING. */
int image_load(const char *data_dir, const struct record *record, const struct service *service,
	       struct image *image, struct error *err);
/* Every image of the record's release is pinned and unpacked. */
bool images_are_present(const char *data_dir, const struct record *record);
