/*
 * Allocation and ownership.
 *
 * Allocation never returns NULL: a failed one ends the process, and recovery
 * from a crash is the recovery from that too.
 *
 * A variable declared `owned(type)` is freed when it leaves scope, so an early
 * return leaks nothing. Initialise it, and hand it on with take().
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* For a parameter that only the signature of a callback asks for. */
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Lets `owned(name)` declare a pointer to `type` that `release` frees. */
#define DEFINE_OWNED_AS(name, type, release) \
	typedef type *owned_##name; \
	static inline void drop_##name(owned_##name *pointer) \
	{ \
		if (*pointer) \
			release(*pointer); \
	}
/* The same for `struct name`, freed by name_free(). */
#define DEFINE_OWNED(name) DEFINE_OWNED_AS(name, struct name, name##_free)
#define owned(name) __attribute__((cleanup(drop_##name))) owned_##name

/* A `struct name` on the stack, emptied by name_release() when it leaves scope. */
#define scoped(name) __attribute__((cleanup(name##_release))) struct name

/* Yields the pointer and sets the variable to NULL, which passes ownership on. */
#define take(pointer) \
	({ \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL; \
		taken_; \
	})

DEFINE_OWNED_AS(char, char, free)

/* Returns zeroed memory. */
void *xalloc(size_t size) __attribute__((returns_nonnull));
void *xresize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
_Noreturn void out_of_memory(void);

/*
 * A list is any struct with the members `items` and `count`, empty when zeroed.
 * list_add() appends a zeroed item and yields its address, which holds until
 * the next addition.
 */
#define list_add(list) \
	((list)->items = list_grow((list)->items, (list)->count, sizeof(*(list)->items)), \
	 &(list)->items[(list)->count++])
#define list_each(item, list) \
	for (__typeof__(*(list)->items) *item = (list)->items; \
	     item && item < (list)->items + (list)->count; item++)

void *list_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
