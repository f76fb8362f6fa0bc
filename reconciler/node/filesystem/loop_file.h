/* A file that holds a file system, and is mounted through a loop device. */
#pragma once

#include "base/error.h"

/*
 * Mounts it, with no set-id programs and no devices. Fails if it stays mounted anywhere else, in
 * any namespace. The kernel releases the loop device with the last mount.
 */
int loop_file_mount(const char *path, const char *point, const char *type, unsigned long flags,
		    const char *options, struct error *err);
/* Returns once the kernel has written everything to the file, and let go of it. */
int loop_file_unmount(const char *path, const char *point, struct error *err);
/* Waits until it is mounted nowhere, and opens it. It cannot be mounted until that is closed. */
int loop_file_lock(const char *path, int *file, struct error *err);
/* True if no loop device has this very file, so that it is mounted nowhere. Does not block. */
bool loop_file_is_unused(const char *path);

/* Tells a loop device, named as in "loop7", that its file has grown. */
int loop_device_refresh_size(const char *name, struct error *err);
