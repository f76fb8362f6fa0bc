#include "transcript/mask_set.h"

#include "base/memory.h"
#include "base/random.h"

enum { BUCKETS = 4096, FIRST_CAPACITY = 16 };

/* The hash is FNV-1a. Masks are stored, so it must not change. */
#define HASH_OF_NOTHING 0xcbf29ce484222325U
#define HASH_PRIME 0x100000001b3U

static uint64_t hash_more(uint64_t hash, char byte)
{
	return (hash ^ (unsigned char)byte) * HASH_PRIME;
}

static uint64_t hash_of(const char *bytes, size_t size)
{
	uint64_t hash = HASH_OF_NOTHING;

	for (size_t i = 0; i < size; i++)
		hash = hash_more(hash, bytes[i]);
	return hash;
}

static uint16_t bucket_of(const char *bytes)
{
	return (uint16_t)(hash_of(bytes, MASK_LENGTH_MIN) % BUCKETS);
}

struct mask mask_of_line(const char *line, size_t length, bool is_variable)
{
	return (struct mask){ hash_of(line, MIN(length, (size_t)MASK_HASHED_MAX)), bucket_of(line),
			      length, is_variable };
}

void mask_set_release(struct mask_set *set)
{
	free(set->slots);
	free(set->hashed_sizes);
	*set = (struct mask_set){ 0 };
}

/* The slot that has the hash, or else the empty one in which it belongs. */
static struct mask *find_slot(const struct mask_set *set, uint64_t hash)
{
	/* The capacity is a power of two. The highest bits of the product are the best mixed. */
	size_t at = (hash * set->multiplier) >> (64 - __builtin_ctzll(set->capacity));

	while (set->slots[at].length && set->slots[at].hash != hash)
		at = (at + 1) % set->capacity;
	return &set->slots[at];
}

static void grow(struct mask_set *set)
{
	const struct mask_set old = *set;

	if (!old.slots) {
		random_bytes(&set->multiplier, sizeof(set->multiplier));
		set->multiplier |= 1;
		set->hashed_sizes = xalloc(BUCKETS * sizeof(*set->hashed_sizes));
	}
	set->capacity = old.slots ? 2 * old.capacity : FIRST_CAPACITY;
	set->slots = xalloc(set->capacity * sizeof(*set->slots));
	for (size_t i = 0; old.slots && i < old.capacity; i++)
		if (old.slots[i].length)
			*find_slot(set, old.slots[i].hash) = old.slots[i];
	free(old.slots);
}

bool mask_set_add(struct mask_set *set, struct mask mask)
{
	if (mask.length < MASK_LENGTH_MIN)
		return false;
	/* In a table that is mostly empty, a search for an absent hash ends at once. */
	if (4 * set->count >= set->capacity)
		grow(set);

	struct mask *slot = find_slot(set, mask.hash);
	const struct mask before = *slot;

	if (before.length) {
		mask.length = MAX(mask.length, before.length);
		mask.is_variable = mask.is_variable && before.is_variable;
	} else {
		set->count++;
	}
	mask.order = ++set->additions;
	*slot = mask;
	set->hashed_sizes[mask.bucket % BUCKETS] |=
		UINT64_C(1) << (MIN(mask.length, (size_t)MASK_HASHED_MAX) - 1);
	set->longest = MAX(set->longest, mask.length);
	return mask.length != before.length || mask.is_variable != before.is_variable;
}

static int compare_newest_first(const void *a, const void *b)
{
	const struct mask *first = a, *second = b;

	return (first->order < second->order) - (first->order > second->order);
}

struct mask *mask_set_list(const struct mask_set *set)
{
	struct mask *masks = xalloc((set->count + 1) * sizeof(*masks));
	size_t count = 0;

	for (size_t i = 0; i < set->capacity; i++)
		if (set->slots[i].length)
			masks[count++] = set->slots[i];
	qsort(masks, count, sizeof(*masks), compare_newest_first);
	return masks;
}

size_t mask_set_match(const struct mask_set *set, const char *bytes, size_t size)
{
	if (set->count == 0 || size < MASK_LENGTH_MIN)
		return 0;

	uint64_t sizes = set->hashed_sizes[bucket_of(bytes)], hash = HASH_OF_NOTHING;
	size_t longest = 0;

	for (size_t at = 0; sizes && at < size; at++, sizes >>= 1) {
		hash = hash_more(hash, bytes[at]);

		size_t length = sizes & 1 ? find_slot(set, hash)->length : 0;

		longest = MAX(longest, length);
	}
	return longest;
}
