#include "base/map.h"

#include <string.h>

#include "base/text.h"

/*
 * Searches sorted items whose first member is their key. Sets `at` to the key's position, or to
 * where it would be inserted.
 */
static bool search(const void *items, size_t count, size_t size, const char *key, size_t *at)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = strcmp(key, *(char *const *)((const char *)items + middle * size));

		if (order == 0) {
			*at = middle;
			return true;
		}
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	*at = low;
	return false;
}

#define SEARCH(list, key, at) search((list)->items, (list)->count, sizeof(*(list)->items), key, at)
/* Moves the items from position `from` to the end, so that they start at `to`. */
#define SHIFT(list, from, to, end) \
	memmove(&(list)->items[to], &(list)->items[from], ((end) - (from)) * sizeof(*(list)->items))

void *map_get(const struct map *map, const char *key)
{
	size_t at = 0;

	return SEARCH(map, key, &at) ? map->items[at].value : NULL;
}

void *map_put(struct map *map, const char *key, void *value)
{
	size_t at = 0;

	if (!SEARCH(map, key, &at)) {
		(void)list_add(map);
		SHIFT(map, at, at + 1, map->count - 1);
		map->items[at] = (struct entry){ .key = text_copy(key) };
	}

	void *old = map->items[at].value;

	map->items[at].value = value;
	return old;
}

void *map_remove(struct map *map, const char *key)
{
	size_t at = 0;

	if (!SEARCH(map, key, &at))
		return NULL;

	void *value = map->items[at].value;

	free(map->items[at].key);
	SHIFT(map, at + 1, at, map->count);
	map->count--;
	return value;
}

void map_release(struct map *map)
{
	list_each (entry, map)
		free(entry->key);
	free(map->items);
	*map = (struct map){ 0 };
}

const char *pairs_get(const struct pairs *pairs, const char *key)
{
	size_t at = 0;

	return SEARCH(pairs, key, &at) ? pairs->items[at].value : NULL;
}

void pairs_set(struct pairs *pairs, const char *key, const char *value)
{
	size_t at = 0;

	if (!SEARCH(pairs, key, &at)) {
		(void)list_add(pairs);
		SHIFT(pairs, at, at + 1, pairs->count - 1);
		pairs->items[at] = (struct pair){ .key = text_copy(key) };
	}
	text_set(&pairs->items[at].value, value);
}

void pairs_setf(struct pairs *pairs, const char *key, const char *format, ...)
{
	owned(char) value = TEXT_FROM_ARGUMENTS(format);

	pairs_set(pairs, key, value);
}

void pairs_remove(struct pairs *pairs, const char *key)
{
	size_t at = 0;

	if (!SEARCH(pairs, key, &at))
		return;
	free(pairs->items[at].key);
	free(pairs->items[at].value);
	SHIFT(pairs, at + 1, at, pairs->count);
	pairs->count--;
}

void pairs_extend(struct pairs *pairs, const struct pairs *more)
{
	list_each (pair, more)
		pairs_set(pairs, pair->key, pair->value);
}

bool pairs_equal(const struct pairs *a, const struct pairs *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (!text_equal(a->items[i].key, b->items[i].key) ||
		    !text_equal(a->items[i].value, b->items[i].value))
			return false;
	return true;
}

void pairs_release(struct pairs *pairs)
{
	list_each (pair, pairs) {
		free(pair->key);
		free(pair->value);
	}
	free(pairs->items);
	*pairs = (struct pairs){ 0 };
}
