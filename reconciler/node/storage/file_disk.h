/*
 * A disk outside the pool: a plain directory, or under a disk cap a volume of that size.
 *
 * `home` is the incarnation's directory, and a `cap` of 0 means none. Call these functions in the
 * manager's mount namespace.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Mounts the volume, if there is one, and checks it first if it has errors. It makes no disk. */
int file_disk_mount(const char *home, struct error *err);
/* Does the same, and makes a disk with this cap if there is none yet. */
int file_disk_open(const char *home, int64_t cap, struct error *err);
/* True if the data cannot be seen at `disk` until file_disk_mount() has run. */
bool file_disk_is_closed(const char *home);
/* Unmounts the disk, checks its volume if it has one, and mounts it. Nothing may be using it. */
int file_disk_repair(const char *home, struct error *err);

/* Tells whether an open disk has another cap, and so needs file_disk_convert(). */
int file_disk_check(const char *home, int64_t cap, bool *differs, struct error *err);
/*
 * Fails if the data would not fit under the cap, or if the host has no room for a copy. The stack
 * may be running.
 */
int file_disk_check_room(const char *home, int64_t cap, struct error *err);
/*
 * Puts an open disk under another cap, or none, and leaves it open. Nothing of the
 * stack may run. The data is copied aside, so a failure or a crash loses nothing.
 */
int file_disk_convert(const char *home, int64_t cap, struct error *err);
