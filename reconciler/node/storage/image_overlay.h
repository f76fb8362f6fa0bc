/*
 * A writable view of an image, all of it the stack's user's, whose changes are on the stack's
 * disk and outlive no mount. It is an overlay or, where the machine cannot mount one, a copy.
 */
#pragma once

#include "model/record.h"

struct image_overlay {
	const char *name;  /* one among those of the stack; whatever had it before is dropped */
	const char *image; /* the directory of its files */
	const char *point;
	const char *spare_point; /* for a moment's use */
};

/* Both points must be empty directories. */
int image_overlay_mount(const char *data_dir, const struct record *record,
			const struct image_overlay *overlay, struct error *err);
/* Deletes the changes of all but those named, which may be NULL. The others must be unmounted. */
int image_overlay_prune(const char *data_dir, const struct record *record,
			const struct strings *kept, struct error *err);
