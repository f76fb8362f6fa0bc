/*
 * Knows how much disk space each stack uses. The kernel counts that for a volume and in the pool.
 * A plain directory takes a walk over its files, which a worker does only when someone asks.
 */
#pragma once

#include "loop/loop.h"
#include "loop/reply.h"
#include "node/node.h"

/* All of the arguments must outlive it. */
struct disk_meter *disk_meter_new(struct loop *loop, const char *data_dir, const struct node *node,
				  const struct map *records);
/* Answers those who wait with the error that the reconciler is stopping. */
void disk_meter_free(struct disk_meter *meter);

/* In bytes, or -1 if it is unknown. */
int64_t disk_meter_used(const struct disk_meter *meter, const struct record *record);
/*
 * Has the plain directories measured again, if that is due. Gives an empty result when the figures
 * are there or after half a second, or at once if there is nothing to wait for.
 */
void disk_meter_refresh(struct disk_meter *meter, struct reply reply);
