/*
 * Looks at the disks of ten ready stacks every two seconds, since no event tells when one turns
 * read-only. It only finds faults, and wakes the loop when they change. The plan orders the repair.
 */
#pragma once

#include "node/node.h"

/* `busy` has a key for each stack with an operation under way. All must outlive the monitor. */
struct disk_monitor *disk_monitor_new(struct loop *loop, const struct node *node,
				      const struct map *records, const struct map *busy);
void disk_monitor_free(struct disk_monitor *monitor);

/* Looks at all of them now. */
void disk_monitor_look(struct disk_monitor *monitor);
/* A stack's name -> what was last found wrong with its disk. */
const struct pairs *disk_monitor_faults(const struct disk_monitor *monitor);
/* An operation on the stack has ended, so what was found of it is out of date. */
void disk_monitor_forget(struct disk_monitor *monitor, const char *stack);
