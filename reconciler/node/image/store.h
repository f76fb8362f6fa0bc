/*
 * The unpacked images of a host: one directory for each digest, which all stacks share and none
 * can change. An image is there, whole and durable, once it has its IMAGE_SETTINGS.
 *
 * Only what a record pins is ever fetched, and only the daemon, which holds the records, takes
 * an image away. So nothing is removed from under its user, and that needs no lock.
 */
#pragma once

#include "model/order.h"

bool store_has(const char *data_dir, const char *digest);
/* Pulls and unpacks the image unless it is there. Of several callers one does, and all wait. */
int store_add(const char *data_dir, const struct registries *registries, const char *reference,
	      const char *digest, struct error *err);

/*
 * Takes every image but those with the digests given out of the store, each in one quick step.
 * Adds the paths that are then left to delete, those of earlier calls included.
 */
int store_discard(const char *data_dir, const struct strings *kept, struct strings *discarded,
		  struct error *err);
