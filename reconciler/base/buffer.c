#include "base/buffer.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (buffer->size + size >= buffer->capacity) {
		buffer->capacity = MAX(buffer->capacity * 2, buffer->size + size + 32);
		buffer->data = xresize(buffer->data, buffer->capacity, 1);
	}
	if (size > 0)
		memcpy(buffer->data + buffer->size, bytes, size);
	buffer->size += size;
	buffer->data[buffer->size] = '\0';
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	owned(char) text = TEXT_FROM_ARGUMENTS(format);

	buffer_add_text(buffer, text);
}

void buffer_consume(struct buffer *buffer, size_t size)
{
	assert(size <= buffer->size);
	if (size == 0)
		return;
	buffer->size -= size;
	memmove(buffer->data, buffer->data + size, buffer->size + 1);
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
	char *data = buffer->data ? buffer->data : xalloc(1);

	*buffer = (struct buffer){ 0 };
	return data;
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
