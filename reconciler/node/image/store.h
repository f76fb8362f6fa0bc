/*
 * The store of unpacked images. It has one directory for each digest, which all stacks share and
 * none can change. An image is complete and durable once its IMAGE_SETTINGS file exists.
 *
 * An image is fetched only after a record pins it, and only the reconciler, which holds the
 * records, removes one. So no image is removed while it is in use, and no lock is needed for that.
 */
#pragma once

#include "model/order.h"

bool store_has(const char *data_dir, const char *digest);
/*
 * Pulls and unpacks the image unless it is there. If several callers want it, one does the work and
 * the others wait.
 */
int store_add(const char *data_dir, const struct registries *registries, const char *reference,
	      const char *digest, struct error *err);

/*
 * Renames every image whose digest is not in `kept` out of the store, which is quick. Adds the
 * paths that remain to be deleted, including those left from earlier calls.
 */
int store_discard(const char *data_dir, const struct strings *kept, struct strings *discarded,
		  struct error *err);
