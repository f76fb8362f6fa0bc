/*
 * Looks at the disks of ten ready stacks every two seconds, since no event tells when one turns
 * read-only. It only fills daemon->storage_faults; the plan orders the repair.
 */
#pragma once

#include "daemon/daemon.h"

struct disk_monitor *disk_monitor_new(struct daemon *daemon);
void disk_monitor_free(struct disk_monitor *monitor);

/* Looks at all of them now, and wakes the loop if what it finds has changed. */
void disk_monitor_look(struct disk_monitor *monitor);
