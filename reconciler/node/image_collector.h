/*
 * Removes each image from the store as soon as no live record pins it. A subprocess deletes the
 * files.
 */
#pragma once

#include "base/map.h"
#include "loop/loop.h"

/* The path and the records must outlive it. */
struct image_collector *image_collector_new(struct loop *loop, const char *data_dir,
					    const struct map *records);
void image_collector_free(struct image_collector *collector);
void image_collector_pass(struct image_collector *collector);
