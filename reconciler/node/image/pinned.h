/* Finds the unpacked images of a record: those that it pins, and those that were built for it. */
#pragma once

#include "model/image.h"
#include "model/record.h"

/*
 * A path below the directory of a service's image, for the caller to free. NULL if it has no image,
 * or the record has no pin for it.
 */
char *image_file(const char *data_dir, const struct record *record, const struct service *service,
		 const char *name);
/* Reads the settings of a service's image. An image that is not unpacked is FAULT_MISSING. */
int image_load(const char *data_dir, const struct record *record, const struct service *service,
	       struct image *image, struct error *err);
/* Every image of the record's release is unpacked. */
bool images_are_present(const char *data_dir, const struct record *record);
