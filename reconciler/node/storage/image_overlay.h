/*
 * A writable view of an image, in which every file belongs to the stack's user. Changes go to the
 * stack's disk, and are dropped at the next mount. It is an overlay, or a full copy where the
 * machine cannot mount one.
 */
#pragma once

#include "model/record.h"

struct image_overlay {
	const char *name;  /* unique in the stack */
	const char *image; /* the directory of its files */
	const char *point;
	const char *spare_point; /* a second mount point, used only while mounting */
	bool keeps_changes;	 /* the earlier ones stay, since they were just restored */
};

/* Both points must be empty directories. */
int image_overlay_mount(const char *data_dir, const struct record *record,
			const struct image_overlay *overlay, struct error *err);
/* Deletes the changes of all but those named, which may be NULL. The others must be unmounted. */
int image_overlay_prune(const char *data_dir, const struct record *record,
			const struct strings *kept, struct error *err);
