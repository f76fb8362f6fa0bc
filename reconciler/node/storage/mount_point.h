/* The directory `disk` of an incarnation, on which its data may be mounted. */
#pragma once

#include "base/error.h"

/* Below the incarnation's directory. */
#define DISK_SET_ASIDE \
	"disk.aside."		   /* begins the name of files that were below the mount point \
				    */
#define DISK_UNFINISHED "disk.new" /* a copy that is being made, to change the cap */

/*
 * Removes `disk`, which is not mounted. Files in it are set aside: a conversion that crashed may
 * have left them, but so may an operator who meant to put the only copy back.
 */
int mount_point_clear(const char *home, struct error *err);
/* Unmounts everything of the incarnation. */
int mount_point_close(const char *home, struct error *err);
