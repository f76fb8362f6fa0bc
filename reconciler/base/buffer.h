/*
 * A byte array that grows. A zeroed buffer is empty. Once anything has been added, a NUL follows
 * the bytes, so they can be read as text.
 */
#pragma once

#include "base/memory.h"

struct buffer {
	char *data;
	size_t size, capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Drops the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

/* Returns the contents, or "" if the buffer is empty. The buffer keeps them. */
const char *buffer_text(const struct buffer *buffer) __attribute__((returns_nonnull));
/* Gives the contents to the caller and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer) __attribute__((returns_nonnull));
void buffer_release(struct buffer *buffer);
