/*
 * An incarnation's `disk` holds all that the stack can write. It is a plain directory, or under a
 * disk cap a volume of that size. The disk is "open" when its data can be seen at that path.
 *
 * `home` is the incarnation's directory, and a `cap` of 0 means none. Call these functions in the
 * manager's mount namespace.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Files that are found below the mount point are moved to a directory with this prefix. */
#define DISK_SET_ASIDE "disk.aside."

/* Mounts the volume, if there is one, and checks it first if it has errors. It makes no disk. */
int disk_mount(const char *home, struct error *err);
/* Does the same, and makes a disk with this cap if there is none yet. */
int disk_open(const char *home, int64_t cap, struct error *err);
/* True if the data cannot be seen at `disk` until disk_mount() has run. */
bool disk_is_closed(const char *home);
/* Unmounts the disk, checks its volume if it has one, and mounts it. Nothing may be using it. */
int disk_repair(const char *home, struct error *err);

/* Tells whether an open disk has another cap, and so needs disk_convert(). */
int disk_check(const char *home, int64_t cap, bool *differs, struct error *err);
/*
 * Fails if the data would not fit under the cap, or if the host has no room for a copy. The stack
 * may be running.
 */
int disk_check_room(const char *home, int64_t cap, struct error *err);
/*
 * Puts an open disk under another cap, or none, and leaves it open. Nothing of the
 * stack may run. The data is copied aside, so a failure or a crash loses nothing.
 */
int disk_convert(const char *home, int64_t cap, struct error *err);

/* Unmounts everything of the incarnation. */
int disk_close(const char *home, struct error *err);
