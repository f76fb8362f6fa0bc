/*
 * A set of masks, and the search for them. A mask stands for one line of a value. It has only the
 * line's length and hashes of its first bytes, so the value need not be kept.
 *
 * A caller of the API chooses both the values and the text, and the search runs in the reconciler's
 * loop. So its cost for each byte is bounded, however many masks there are and however alike.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	MASK_LENGTH_MIN = 4,
	/* A longer line is recognised by this many of its first bytes. */
	MASK_HASHED_MAX = 64,
};

struct mask {
	uint64_t hash;	 /* of at most MASK_HASHED_MAX bytes */
	uint16_t bucket; /* a short hash of the first MASK_LENGTH_MIN bytes */
	size_t length;	 /* of the whole line; 0 in an empty slot */
	bool is_variable;
	uint64_t order; /* higher in a mask that was last added later */
};

/* A hash table with open addressing. A zeroed one is empty. */
struct mask_set {
	struct mask *slots;
	size_t capacity, count;
	uint64_t multiplier; /* random, so that nobody can choose lines that share a slot */
	uint64_t additions;
	/* For each bucket: bit N - 1 is set if it has a mask whose hash is of N bytes. */
	uint64_t *hashed_sizes;
	size_t longest;
};

void mask_set_release(struct mask_set *set);

/* The line has at least MASK_LENGTH_MIN bytes. */
struct mask mask_of_line(const char *line, size_t length, bool is_variable);
/* Returns false if the set already had all that the mask says. It becomes the newest either way. */
bool mask_set_add(struct mask_set *set, struct mask mask);
/* Copies of all `count` masks, the newest first. The caller frees them. */
struct mask *mask_set_list(const struct mask_set *set);
/* The length of the longest line that the bytes start with, or 0. It may be more than `size`. */
size_t mask_set_match(const struct mask_set *set, const char *bytes, size_t size);
