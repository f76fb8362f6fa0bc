/*
 * An incarnation's `disk`, which holds all that the stack can write: a plain
 * directory, or under a cap a volume of that size. `home` is the incarnation's
 * directory, and a `cap` of 0 is none. Call these in the manager's mount namespace.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* How the name begins under which files that were found below the mount point are kept. */
#define DISK_SET_ASIDE "disk.aside."

/* Mounts the volume, if there is one, and checks it first if it has errors. It makes no disk. */
int disk_mount(const char *home, struct error *err);
/* Does that, and makes the disk under the cap if there is none yet. */
int disk_open(const char *home, int64_t cap, struct error *err);
/* True if the data is not to be seen at `disk` until disk_mount() has run. */
bool disk_is_closed(const char *home);
/* Unmounts the disk, checks its volume if it has one, and mounts it. Nothing may be using it. */
int disk_repair(const char *home, struct error *err);

/* Tells whether an open disk needs converting. */
int disk_check(const char *home, int64_t cap, bool *differs, struct error *err);
/* Refuses a conversion if the data would not fit the cap, or its copy the host. The stack may run.
 */
int disk_check_room(const char *home, int64_t cap, struct error *err);
/*
 * Puts an open disk under another cap, or none, and leaves it open. Nothing of the
 * stack may run. The data is copied aside, so a failure or a crash loses nothing.
 */
int disk_convert(const char *home, int64_t cap, struct error *err);

/* Unmounts everything of the incarnation. */
int disk_close(const char *home, struct error *err);
