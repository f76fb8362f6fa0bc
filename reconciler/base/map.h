/*
 * Maps with text keys. They are lists sorted by key, so list_each() visits them in the same order
 * on every run. A zeroed one is empty. Both kinds own their keys.
 */
#pragma once

#include "base/memory.h"

/* Text to pointer. The values are the caller's to free. */
struct map {
	struct entry {
		char *key;
		void *value;
	} * items;
	size_t count;
};

void *map_get(const struct map *map, const char *key);
/* Both return the value that the key had, or NULL. */
void *map_put(struct map *map, const char *key, void *value);
void *map_remove(struct map *map, const char *key);
void map_release(struct map *map);
/* Passes each value to `free_value`, then releases the map. */
#define map_release_with(map, free_value) \
	do { \
		list_each (entry_, map) \
			free_value(entry_->value); \
		map_release(map); \
	} while (0)

/* Text to text. The values are copies. */
struct pairs {
	struct pair {
		char *key;
		char *value;
	} * items;
	size_t count;
};

const char *pairs_get(const struct pairs *pairs, const char *key);
void pairs_set(struct pairs *pairs, const char *key, const char *value);
void pairs_setf(struct pairs *pairs, const char *key, const char *format, ...) PRINTF_LIKE(3);
void pairs_remove(struct pairs *pairs, const char *key);
/* Copies every pair of `more` into `pairs`, replacing those with the same key. */
void pairs_extend(struct pairs *pairs, const struct pairs *more);
bool pairs_equal(const struct pairs *a, const struct pairs *b);
void pairs_release(struct pairs *pairs);
