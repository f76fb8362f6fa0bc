/*
 * A volume is an ext4 file system of a fixed size in a sparse file, mounted through a loop device.
 * It enforces a disk cap.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* The size that a volume gets when that many bytes are allowed: whole blocks. */
int64_t volume_size_for(int64_t bytes);

/* Replaces the file with an empty volume. */
int volume_create(const char *path, int64_t size, struct error *err);
/* Replaces the file `to` with a copy of an unmounted volume, in a larger size. */
int volume_copy_grown(const char *from, const char *to, int64_t size, struct error *err);

/* Mounts a volume, as a loop file: see loop_file.h for the rest. */
int volume_mount(const char *path, const char *point, struct error *err);

/* True if the kernel has met an error in it since it was last checked. */
bool volume_has_errors(const char *path);
/* Checks an unmounted volume, and mends what can be mended without a person's decision. */
int volume_check(const char *path, struct error *err);
