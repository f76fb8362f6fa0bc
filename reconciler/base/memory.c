#include "base/memory.h"

#include <stdio.h>
#include <string.h>

_Noreturn void out_of_memory(void)
{
	fputs("error: out of memory\n", stderr);
	abort();
}

void *xalloc(size_t size)
{
	void *memory = calloc(1, MAX(size, 1));

	if (!memory)
		out_of_memory();
	return memory;
}

void *xresize(void *memory, size_t count, size_t size)
{
	memory = reallocarray(memory, MAX(count, 1), MAX(size, 1));
	if (!memory)
		out_of_memory();
	return memory;
}

void *list_grow(void *items, size_t count, size_t size)
{
	/*
	 * A list's capacity is always at least the next power of two above its count, so it need
	 * not be stored.
	 */
	if ((count & (count - 1)) == 0)
		items = xresize(items, count ? count * 2 : 1, size);
	memset((char *)items + count * size, 0, size);
	return items;
}
